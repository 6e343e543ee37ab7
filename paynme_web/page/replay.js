// The view of a stored match: step and scrub, choose whose cards to see, and take over.

import { call, newMatchName, Refusal } from "./api.js";
import { announce, button, confirmed, fill, h, inputOf, select, shortcuts } from "./dom.js";
import { felt, heading, showdown } from "./felt.js";
import { Graph } from "./graph.js";
import { playLink, replayLink, revealed } from "./links.js";
import { showMove } from "./motion.js";
import { columns, figures, opinionOn } from "./opinion.js";
import { scoreSheet, sentence, sidePanel } from "./panels.js";
import { verdicts } from "./review.js";
import { agentSelect } from "./setup.js";
import { mover, seatName } from "./words.js";

/** @param {string} text */
const seatIn = (text) => (/^\d+$/.test(text) ? Number(text) : text);

const KEYS = [
  ["← →", "A move back or forward; or drag the slider, or click the graph"],
  ["Home, End", "The first deal; the last showdown"],
  ["T", "The next turning point; with Shift, the one before"],
];

const TERMS = {
  Graph:
    "Each player's chance of winning the match, with 50% at the middle line. Swings explains its marks.",
  View: "Whose cards you see. In one player's view, the graph too uses only what that player knew.",
  "Opinion of": `The agent whose figures are beside the moves: how likely it was to play each, and
    how the round looked to it just before. For what a move gained or cost, see Swings or Review.`,
  Review: "Finds a player's costliest decisions, each with the better move and the reasons.",
  "Take over here": "Starts a new match from this position, in any seat. This one is kept.",
};

const help = () => [
  h("h3", {}, "In a replay"),
  Object.entries(TERMS).map(([term, use]) => h("p", {}, h("b", {}, term, ". "), use)),
  h(
    "dl.keys",
    {},
    KEYS.map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)]),
  ),
];

/** @type {View} */
export async function replayView(root, query, signal) {
  const match = query.get("match");
  const source = match
    ? { match }
    : { file: query.get("file") ?? "", index: Number(query.get("index")) };
  const asked = {
    source,
    step: Number(query.get("step")),
    seat: seatIn(query.get("seat") ?? "own"),
  };
  const frame = await call("frame", asked, signal).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    return call("frame", { ...asked, seat: "own" }, signal); // the match has gone on, and is hidden again
  });
  new Replay(root, source, frame, signal);
}

class Replay {
  strip = h("div.strip");
  table = h("div.table");
  choices = h("div.tools.in-a-row");
  position = h("span.quiet");
  latest = h("p.prompt.latest");
  loading = false;
  /** @type {HTMLElement | null} */
  review = null;

  /** @param {HTMLElement} root @param {Source} source @param {Frame} frame @param {AbortSignal} signal */
  constructor(root, source, frame, signal) {
    this.source = source;
    this.frame = frame;
    this.signal = signal;
    /** @type {{step: number, seat: number | string, agent: string}} */
    this.wanted = { step: frame.step, seat: frame.seat ?? "all", agent: frame.judge };
    this.graph = new Graph(source, (step) => this.go({ step }), signal);
    this.side = sidePanel({
      Moves: () => this.moves(),
      Swings: () => this.graph.turns,
      Scores: () => scoreSheet(this.frame.scene, this.frame.sheet, this.frame.marks),
      Review: () => this.reviews(),
      Help: help,
    });
    const oninput = (/** @type {Event} */ event) => this.go({ step: Number(inputOf(event).value) });
    const range = { type: "range", "aria-label": "Step", min: 0, max: frame.last_step, oninput };
    this.slider = /** @type {HTMLInputElement} */ (h("input", range));
    const by = (/** @type {number} */ steps) => () => this.go({ step: this.wanted.step + steps });
    const stepper = (
      /** @type {string} */ sign,
      /** @type {string} */ label,
      /** @type {number} */ steps,
    ) => h("button.btn", { type: "button", "aria-label": label, onclick: by(steps) }, sign);
    const scrub = h(
      "div.scrub",
      {},
      stepper("←", "Back", -1),
      stepper("→", "Forward", 1),
      this.slider,
      this.position,
    );
    const dock = h(
      "div.dock",
      {},
      this.latest,
      scrub,
      h(
        "div.helpers",
        {},
        button("Next turning point", () => this.toTurn(1)),
        button("Take over here", () => this.takeOver()),
      ),
    );
    this.side.element.append(this.choices);
    this.side.element.addEventListener("click", (event) => this.follow(event));
    fill(
      root,
      h(
        "div.layout",
        {},
        h("section.stage", {}, this.strip, this.table, dock, this.graph.element),
        this.side.element,
      ),
    );
    shortcuts(
      {
        arrowleft: by(-1),
        arrowright: by(1),
        home: by(-Infinity),
        end: by(Infinity),
        t: (event) => this.toTurn(event.shiftKey ? -1 : 1),
      },
      signal,
    );
    this.draw();
  }

  /** How many of the round's moves have been played. */
  get played() {
    return this.frame.step - this.frame.rounds[this.frame.place].step;
  }

  /** @returns {[string, string][]} */
  get seats() {
    return this.frame.scene.seats.map((seat, index) => [`${index}`, seatName(seat.name)]);
  }

  /** While one frame loads, only the last wish is kept. @param {Partial<Replay["wanted"]>} changes */
  async go(changes) {
    const step = Math.max(0, Math.min(this.frame.last_step, changes.step ?? this.wanted.step));
    this.wanted = { ...this.wanted, ...changes, step };
    if (this.loading) return;
    this.loading = true;
    try {
      for (let asked = null; asked !== this.wanted; ) {
        asked = this.wanted;
        const before = this.frame.step;
        this.frame = await call("frame", { source: this.source, ...asked }, this.signal);
        this.draw();
        const last = this.frame.log[this.played - 1];
        if (last && this.frame.step === before + 1)
          showMove(this.table, last, this.frame.scene.wild, 250);
      }
    } finally {
      this.loading = false;
    }
  }

  /** What leads from the panel to a move keeps the review, and shows the table. @param {Event} event */
  follow(event) {
    const clicked = inputOf(event).closest(".turn, .mistake a");
    if (clicked instanceof HTMLAnchorElement) {
      event.preventDefault();
      const to = new URLSearchParams(clicked.hash.split("?")[1]);
      this.go({ step: Number(to.get("step")), seat: Number(to.get("seat")) });
    }
    if (clicked) this.strip.scrollIntoView({ block: "nearest" });
  }

  /** @param {1 | -1} way */
  toTurn(way) {
    this.go({ step: this.graph.turnFrom(this.wanted.step, way) });
  }

  /** Whether every card may be seen, if need be after a confirmation. */
  async opened() {
    const { match } = this.source;
    return this.frame.open || (match !== undefined && (await revealed(match, "cards")));
  }

  /** @param {number | string} seat */
  async lookFrom(seat) {
    await this.go(seat === this.frame.own_seat || (await this.opened()) ? { seat } : {});
  }

  draw() {
    const { scene, step, last_step: last, rounds, place, seat, judge, judges } = this.frame;
    const log = this.frame.log.slice(0, this.played);
    fill(this.strip, heading(scene, this.frame.title), h("span.fact", {}, "Replay"));
    fill(this.table, scene.scored ? showdown(scene, log) : felt(scene, log));
    fill(this.position, `${step} / ${last}`);
    this.slider.value = `${this.wanted.step}`;
    fill(
      this.choices,
      select(
        "Round",
        rounds.map((each) => [`${each.step}`, `${each.round}`]),
        `${rounds[place].step}`,
        (to) => this.go({ step: Number(to) }),
      ),
      select("View", [["all", "All cards"], ...this.seats], `${seat ?? "all"}`, (to) =>
        this.lookFrom(seatIn(to)),
      ),
      judges.length > 0 &&
        select("Opinion of", [["", "Nobody"], ...judges], judge, (agent) => this.go({ agent })),
    );
    this.graph.lookFrom(seat);
    this.graph.pointAt(step);
    this.side.show();
    const list = this.side.element.querySelector(".steps");
    const next = list?.querySelector("[aria-current]");
    if (list && next instanceof HTMLElement)
      list.scrollTop = next.offsetTop - list.clientHeight / 2;
    const told = log.at(-1);
    fill(this.latest, told ? sentence(scene, told) : "The cards are dealt.", this.graph.here);
    announce(told ? `${mover(scene, told)} ${told.text}` : scene.status);
    history.replaceState(null, "", replayLink(this.source, step, seat ?? "all"));
  }

  moves() {
    const { scene, log, rounds, place, marks, judge, critic } = this.frame;
    const rows = log.map((told, at) => {
      const step = rounds[place].step + at;
      const about = { "data-key": `step ${step}`, "aria-current": at === this.played && "step" };
      return h(
        "li",
        {},
        marks
          .filter((mark) => mark.step === step)
          .map((mark) => h("span.note.gold", {}, mark.kind)),
        h(
          `button.${at > this.played ? "later" : ""}`,
          { type: "button", ...about, onclick: () => this.go({ step }) },
          sentence(scene, told),
          told.opinion && figures(told.opinion, critic),
        ),
      );
    });
    return [
      h("div.columns", {}, h("span", {}, "Move"), judge && columns(critic)),
      h("ol.steps", {}, rows),
      judge && opinionOn(log[this.played]?.opinion, judge, critic),
    ];
  }

  reviews() {
    const { place, rounds, finished_rounds: finished, scene } = this.frame;
    const name = seatName(scene.seats[scene.near].name);
    /** @param {number | null} which @param {string} title */
    const start = (which, title) => () => {
      this.review = verdicts(this.source, scene.near, which, `${name}: ${title}`, this.signal);
      this.side.show();
      this.review.scrollIntoView({ block: "nearest" });
    };
    const whose = name === "You" ? "your" : `${name}'s`;
    return [
      h(
        "p.quiet",
        {},
        `A review finds ${whose} costliest decisions, and tells luck from skill. To review another player, choose one under View.`,
      ),
      h(
        "div.row",
        {},
        button("Review this round", start(place + 1, `round ${rounds[place].round}`), {
          disabled: place >= finished,
        }),
        button("Review the match", start(null, "the match"), { disabled: !finished }),
      ),
      this.review,
    ];
  }

  async takeOver() {
    const { scene, agents, stand_ins: standIns, move } = this.frame;
    const acting = scene.seats.findIndex((each) => each.lit);
    let seat = this.frame.seat ?? Math.max(0, acting);
    const [names, form] = [[...standIns], h("div.grid")];
    const draw = () =>
      fill(
        form,
        select("Your seat", this.seats, `${seat}`, (chosen) => {
          seat = Number(chosen);
          draw();
        }),
        this.seats.map(
          ([, name], at) =>
            at !== seat &&
            agentSelect(`In place of ${name}`, agents, names[at], (agent) =>
              names.splice(at, 1, agent),
            ),
        ),
      );
    draw();
    const body = [
      h("p", {}, "This starts a new match from here, with the same cards to come."),
      !this.frame.open &&
        h("p", {}, "That can show what this unfinished match hides, so its record will be marked."),
      form,
    ];
    if (!(await confirmed("Take over", body, "Play on"))) return;
    if (this.source.match) await call("reveal", { match: this.source.match, what: "cards" });
    const [match, opponents] = [newMatchName(), names.filter((_, at) => at !== seat)];
    await call("take_over", { match, source: this.source, move, seat, opponents }, this.signal);
    location.hash = playLink(match);
  }
}
