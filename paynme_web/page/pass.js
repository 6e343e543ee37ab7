// Once the server stops, any program may take its port. So a call never carries the address's
// secret, but a pass: the secret's signature on the name of one run of the server, "PORT:CHANCE".

import { byId } from "./dom.js";

const RUN = "Table-Run";
const HMAC = { name: "HMAC", hash: "SHA-256" };
const secret = location.pathname.split("/")[1];

let run = (await fetch("./", { method: "HEAD" })).headers.get(RUN) ?? "";
// A pass for a table on another port could be handed on to it. A tunnel may change location.port.
const [port] = run.split(":");
await begin(run);

/** The browser asks for the tab's icon again at each change of view. @param {string} name */
async function begin(name) {
  run = name;
  byId("icon").setAttribute("href", `/${await passFor(name)}/icon.svg`);
}

/** @param {string} name of a run */
async function passFor(name) {
  const text = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", text.encode(secret), HMAC, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign(HMAC, key, text.encode(name)));
  return Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Fails as a lost connection does if the server has restarted. The next call has the new pass.
 * @param {string} path
 * @param {RequestInit} [request]
 */
export async function fetchWithPass(path, request) {
  const asked = run;
  const response = await fetch(`/${await passFor(asked)}/${path}`, request);
  const answering = response.headers.get(RUN);
  if (answering === asked || !answering?.startsWith(`${port}:`)) return response;
  await begin(answering);
  throw new Error("The table has restarted");
}
