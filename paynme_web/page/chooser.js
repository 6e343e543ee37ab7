// The form for a game, its seats and its options. The server says what each choice means.

import { call, Refusal } from "./api.js";
import { checkbox, fill, h, helped, textField } from "./dom.js";

/**
 * @param {string} legend @param {[string, string][]} choices @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
function radios(legend, choices, chosen, choose) {
  const each = choices.map(([value, words]) => {
    const about = { name: legend, "data-key": `${legend} ${value}`, checked: value === chosen };
    const input = h("input", { type: "radio", ...about, onchange: () => choose(value) });
    return h("label", {}, input, h("span", {}, words));
  });
  return h("fieldset.radios", {}, h("legend", {}, legend), each);
}

/**
 * @param {AbortSignal} signal
 * @param {(games: Game[]) => Choice | null} last the choice to begin with, if it is still on offer
 * @param {(choice: Choice, about: About | null) => void} changed with null for impossible rules
 */
export async function chooser(signal, last, changed) {
  /** @type {Game[]} */
  const games = (await call("games", {}, signal)).games;
  const [form, lengths, fault] = [h("div.chooser"), h("div"), h("p.fault", { role: "alert" })];
  const kept = last(games);
  let game = games.find((each) => each.game === kept?.game) ?? games[0];
  /** @type {Choice} */
  let choice =
    kept?.game === game.game ? kept : { game: game.game, players: game.players, options: {} };
  let unfolded = false;

  /** @param {Partial<Choice>} changes */
  async function change(changes) {
    const asked = { ...choice, ...changes };
    choice = asked;
    drawLengths();
    const about = await call("rules", asked, signal).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return error;
    });
    if (choice !== asked) return;
    const refused = about instanceof Refusal;
    fill(fault, refused && about.message);
    changed(choice, refused ? null : about);
  }

  /** @param {string} name */
  function chooseGame(name) {
    game = games.find((each) => each.game === name) ?? game;
    const players = game.seats.includes(choice.players) ? choice.players : game.players;
    change({ game: name, players, options: {} });
    draw();
  }

  /** @param {string} name */
  const usual = (name) => `${game.options.find((each) => each.name === name)?.usual}`;
  /** @param {string} name */
  const typed = (name) => choice.options[name] ?? usual(name);

  /** @param {Record<string, string>} changes */
  function setOptions(changes) {
    const all = Object.entries({ ...choice.options, ...changes });
    change({ options: Object.fromEntries(all.filter(([name, text]) => text !== usual(name))) });
  }

  /** @param {GameOption} option */
  function field({ name, usual, label, line }) {
    const set = (/** @type {boolean | string} */ value) => setOptions({ [name]: `${value}` });
    const input =
      typeof usual === "boolean"
        ? checkbox(label, typed(name) === "true", set)
        : textField(label, typed(name), set);
    const whole = helped(input, line);
    whole.addEventListener("input", () => whole.append(fault)); // where the player is looking
    return whole;
  }

  function drawLengths() {
    const chosen = game.lengths.find(({ options }) =>
      Object.entries(options).every(([name, text]) => typed(name) === text),
    );
    /** @param {string} label */
    function choose(label) {
      setOptions(game.lengths.find((each) => each.label === label)?.options ?? {});
      draw();
    }
    /** @type {[string, string][]} */
    const choices = game.lengths.map(({ label }) => [label, label]);
    fill(lengths, radios("Length", choices, chosen?.label ?? "", choose));
  }

  function draw() {
    const fields = (/** @type {string} */ kind) =>
      game.options.filter(({ usual }) => typeof usual === kind).map(field);
    const isLength = (/** @type {string} */ name) =>
      game.lengths.some(({ options }) => options[name] === typed(name));
    const open = unfolded || !Object.keys(choice.options).every(isLength);
    const ontoggle = (/** @type {ToggleEvent} */ event) => {
      unfolded = event.newState === "open";
      if (!unfolded) form.append(fault);
    };
    fill(
      form,
      radios(
        "Game",
        games.map((each) => [each.game, each.title]),
        choice.game,
        chooseGame,
      ),
      h("p.quiet", {}, game.line),
      radios(
        "Seats",
        game.seats.map((n) => [`${n}`, `${n}`]),
        `${choice.players}`,
        (n) => change({ players: Number(n) }),
      ),
      lengths,
      h(
        "details.options",
        { open, ontoggle },
        h("summary", {}, "Other lengths, and house rules"),
        h("div.grid", {}, fields("string")),
        h("div.grid", {}, fields("boolean")),
      ),
      fault,
    );
  }

  draw();
  change({});
  return { form, choice: () => choice };
}
