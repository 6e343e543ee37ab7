// The view of a stored match: step and scrub, choose whose cards to see, and take over.

import { call, newMatchName, Refusal } from "./api.js";
import { rich } from "./cards.js";
import { announce, button, confirmed, fill, h, inputOf, select, shortcuts } from "./dom.js";
import { felt, heading, showdown } from "./felt.js";
import { playLink, replayLink, revealed } from "./links.js";
import { showMove } from "./motion.js";
import { scoreSheet, sentence, sidePanel } from "./panels.js";
import { reviewOf } from "./review.js";
import { agentSelect } from "./setup.js";
import { capital, percent, seatName, signed } from "./words.js";

/** @param {string} text */
const seatIn = (text) => (/^\d+$/.test(text) ? Number(text) : text);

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
  choices = h("div.tools");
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
    this.side = sidePanel({
      Moves: () => this.moves(),
      Scores: () => scoreSheet(this.frame.scene, this.frame.sheet, this.frame.marks),
      Review: () => this.reviews(),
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
        button("Take over here", () => this.takeOver()),
      ),
    );
    this.side.element.append(this.choices);
    fill(
      root,
      h("div.layout", {}, h("section.stage", {}, this.strip, this.table, dock), this.side.element),
    );
    shortcuts(
      { arrowleft: by(-1), arrowright: by(1), home: by(-Infinity), end: by(Infinity) },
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
    this.side.show();
    const list = this.side.element.querySelector(".steps");
    const next = list?.querySelector("[aria-current]");
    if (list && next instanceof HTMLElement)
      list.scrollTop = next.offsetTop - list.clientHeight / 2;
    const told = log.at(-1);
    fill(this.latest, told ? sentence(scene, told) : "The cards are dealt.");
    announce(told ? `${scene.seats[told.seat].name} ${told.text}` : scene.status);
    history.replaceState(null, "", replayLink(this.source, step, seat ?? "all"));
  }

  moves() {
    const { scene, log, rounds, place, marks, judge, value_unit: unit } = this.frame;
    const digits = unit === "points" ? 1 : 2;
    const rows = log.map((told, at) => {
      const step = rounds[place].step + at;
      const about = { "data-key": `step ${step}`, "aria-current": at === this.played && "step" };
      const { opinion } = told;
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
          opinion && [
            h("span.figure", {}, percent(opinion.probability, 0)),
            h("span.figure", {}, opinion.value === null ? "" : signed(opinion.value, digits)),
          ],
        ),
      );
    });
    const columns = h(
      "div.columns",
      {},
      h("span", {}, "Move"),
      judge && [h("span", {}, "Chance"), h("span", {}, "Value")],
    );
    return [
      columns,
      h("ol.steps", {}, rows),
      judge && this.opinion(log[this.played]?.opinion, digits),
    ];
  }

  /** @param {Opinion | undefined} opinion @param {number} digits */
  opinion(opinion, digits) {
    const { judge, value_unit: unit } = this.frame;
    if (!opinion)
      return h("p.quiet", {}, `${judge} gives its opinion of each move whose hand you see.`);
    const choices = opinion.choices.map(({ name, probability, played }) =>
      h(
        "li",
        {},
        h("span", {}, rich(capital(name)), played && h("span.note.gold", {}, "played")),
        h("progress", { value: probability, max: 1, "aria-hidden": "true" }),
        h("span.figure", {}, percent(probability)),
      ),
    );
    return [
      h("h3", {}, `What ${judge} would play here`),
      h("ul.odds", {}, choices),
      h(
        "p.quiet",
        {},
        opinion.value === null
          ? "Its weights do not state the unit of its values."
          : `Its value of the position for that player: ${signed(opinion.value, digits)} (${unit}).`,
      ),
    ];
  }

  reviews() {
    const { place, rounds, finished_rounds: finished, scene } = this.frame;
    const name = seatName(scene.seats[scene.near].name);
    /** @param {number | null} which @param {string} title */
    const start = (which, title) => () => {
      this.review = reviewOf(this.source, scene.near, which, `${name}: ${title}`, this.signal);
      this.side.show();
    };
    return [
      h("p.quiet", {}, `Reviews the seat at the near edge: ${name}. View chooses another.`),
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
    if (!(await this.opened())) return;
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
      form,
    ];
    if (!(await confirmed("Take over", body, "Play on"))) return await this.go({});
    const [match, opponents] = [newMatchName(), names.filter((_, at) => at !== seat)];
    await call("take_over", { match, source: this.source, move, seat, opponents }, this.signal);
    location.hash = playLink(match);
  }
}
