// Each seat's chance of winning over a whole match, and its turning points.

import { call } from "./api.js";
import { rich } from "./cards.js";
import { fill, h } from "./dom.js";
import { mover, percent, seatName, signed } from "./words.js";

/** By cause: the sign and the words for a gain, and then for a loss. */
const CAUSES = {
  mistake: ["? Mistake", "? Mistake"],
  draw: ["▲ Lucky draw", "▼ Unlucky draw"],
  deal: ["▲ Good deal", "▼ Poor deal"],
  play: ["• The play", "• The play"],
  showdown: ["= Showdown", "= Showdown"],
};

const KEY = [
  "▲ ▼ Luck: a draw from the stock, or a deal with any moves before the player's first.",
  "? A mistake: on what the player could see, another move was clearly better.",
  "• What was played since the player last chose.",
  "= A round's scores, where they were a surprise.",
];

const MARK_PX = 20; // across, as in graph.css

/** @param {string} tag @param {Record<string, string>} attributes @param {Element[]} children */
function svg(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Both are shares of the plot. @param {HTMLElement} element @param {number} x */
function placed(element, x, y = 0) {
  element.style.setProperty("--x", `${x}`);
  element.style.setProperty("--y", `${y}`);
  return element;
}

/**
 * The nearest height at which a mark covers no other, or else where it covers least. All in pixels.
 * @param {number} x @param {number} y @param {number} top @param {number[][]} others
 */
function clearOf(x, y, top, others) {
  const room = (/** @type {number} */ at) =>
    Math.min(MARK_PX, ...others.map(([left, up]) => Math.hypot(left - x, up - at)));
  return Array.from({ length: top + 1 }, (_, at) => at)
    .sort((one, other) => Math.abs(one - y) - Math.abs(other - y))
    .reduce((best, at) => (room(at) > room(best) ? at : best), y);
}

/** @param {Turn} turn */
const named = ({ cause, gain }) => CAUSES[cause][gain < 0 ? 1 : 0];

/** @param {Turn} turn */
const sign = (turn) => named(turn).charAt(0);

/** @param {Turn} turn */
const title = (turn) => named(turn).slice(2);

/** @param {Turn} turn @param {string[]} names */
const change = ({ seat, gain }, names) =>
  `${seatName(names[seat])} ${signed(100 * gain, Math.abs(gain) < 0.01 ? 1 : 0)}%`;

/** The move, and a better one. @param {Turn} turn @param {string[]} names */
function moves({ told, better }, names) {
  const seats = names.map((name) => ({ name }));
  return [
    told && h("span.quiet", {}, mover({ seats }, told), " ", rich(told.text)),
    better && h("span.better", {}, "Better: ", rich(better)),
  ];
}

export class Graph {
  #legend = h("div.legend");
  #plot = h("div.plot");
  #cursor = h("div.cursor");
  element = h("div.graph", { role: "group", "aria-label": "Chance of winning the match" });
  /** The turning points, as a list. */
  turns = h("div.turns");
  /** Those at the step that is pointed at. A mistake's move is yet to be played there. */
  here = h("span.here");
  /** @type {Course | null} */
  #course = null;
  /** @type {{seat: number | null} | null} */
  #view = null;
  /** @type {number | null} */
  #step = null;

  /** @param {Source} source @param {(step: number) => unknown} go @param {AbortSignal} signal */
  constructor(source, go, signal) {
    this.source = source;
    this.go = go;
    this.signal = signal;
    fill(this.element, this.#plot, this.#legend);
    new ResizeObserver(() => this.#course && this.#draw(this.#course)).observe(this.#plot);
    this.#plot.addEventListener("click", ({ target, clientX }) => {
      if (!this.#course || target instanceof HTMLButtonElement) return;
      const { left, width } = this.#plot.getBoundingClientRect();
      go(Math.round(((clientX - left) / width) * (this.#course.chances.length - 1)));
    });
  }

  /** The lines come at once, and the mistakes as they are found. @param {number | null} seat */
  async lookFrom(seat) {
    if (this.#view?.seat === seat) return;
    const view = { seat };
    [this.#view, this.#course] = [view, null];
    fill(this.#legend, h("span.quiet", {}, "Working out the chances…"));
    fill(this.#plot);
    fill(this.turns);
    fill(this.here);
    try {
      for (let judge = false; ; judge = true) {
        /** @type {Course} */
        const course = await call(
          "graph",
          { source: this.source, seat, judge },
          this.signal,
          judge,
        );
        if (this.#view !== view) return;
        this.#course = course;
        this.#draw(course);
        if (!course.to_judge) return;
      }
    } catch (error) {
      if (this.#view === view && error instanceof Error)
        fill(this.#legend, h("span.fault", {}, error.message));
    }
  }

  /** @param {number} step */
  pointAt(step) {
    this.#step = step;
    if (this.#course) this.#drawStep(this.#course);
  }

  /** The step of the next turning point, going round at the end. @param {number} step @param {1 | -1} way */
  turnFrom(step, way) {
    const steps = (this.#course?.turns ?? []).map((turn) => turn.step);
    if (way < 0) steps.reverse();
    return steps.find((other) => way * (other - step) > 0) ?? steps[0] ?? step;
  }

  /** @param {Course} course */
  #draw(course) {
    const { chances, names, rounds, turns, seat: viewer } = course;
    const x = (/** @type {number} */ step) => step / Math.max(1, chances.length - 1);
    const lines = names.map((_, seat) =>
      svg("polyline", {
        class: `tint-${seat} ${viewer === null || viewer === seat ? "" : "faint"}`,
        points: chances.map((each, step) => `${x(step)},${1 - each[seat]}`).join(" "),
      }),
    );
    const { clientWidth: width, clientHeight: height } = this.#plot;
    /** @type {number[][]} */
    const spots = [];
    const marks = turns.map((turn) => {
      const words = `Round ${turn.round}. ${title(turn)}: ${change(turn, names)}`;
      const about = { title: words, "aria-label": words };
      const mark = this.#button(turn, `mark.tint-${turn.seat}`, about, sign(turn));
      const left = width * x(turn.step);
      const up = clearOf(left, height * chances[turn.step][turn.seat], height, spots);
      spots.push([left, up]);
      return placed(mark, x(turn.step), up / Math.max(1, height));
    });
    const bands = rounds.map(({ round, step }, place) => {
      const band = placed(h("span.round", {}, h("span", {}, round)), x(step));
      band.style.width = percent(x((rounds[place + 1]?.step ?? chances.length - 1) - step));
      return band;
    });
    const box = { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" };
    fill(this.#plot, bands, svg("svg", box, lines), this.#step !== null && this.#cursor, marks);
    fill(this.turns, this.#list(course));
    this.#drawStep(course);
  }

  /** @param {Course} course */
  #drawStep({ chances, names, turns, to_judge: left }) {
    const last = chances.length - 1;
    const step = Math.min(this.#step ?? last, last);
    const here = turns.filter((turn) => turn.step === this.#step);
    placed(this.#cursor, step / Math.max(1, last));
    fill(
      this.#legend,
      h("span.quiet", {}, "Chance of winning the match:"),
      names.map((name, seat) =>
        h(
          `span.line.tint-${seat}`,
          {},
          seatName(name),
          " ",
          h("b", {}, percent(chances[step][seat], 0)),
        ),
      ),
      left > 0 && h("span.quiet", {}, "Looking for mistakes…"),
    );
    const notes = here.map((turn) => {
      const words = `${title(turn)}${turn.better ? " next" : ""}: ${change(turn, names)}`;
      return [h("span.note.gold", {}, words), turn.better ? moves(turn, names) : null];
    });
    fill(this.here, notes);
  }

  /** @param {Course} course */
  #list({ names, turns, seat, to_judge: left }) {
    const rows = turns.map((turn) => {
      const words = [
        h(`span.mark.tint-${turn.seat}`, { "data-cause": turn.cause }, sign(turn)),
        h("b", {}, `Round ${turn.round}: ${title(turn)}`),
        h("span.figure", {}, change(turn, names)),
        moves(turn, names),
      ];
      return h("li", {}, this.#button(turn, "turn", {}, words));
    });
    const knows = seat === null ? "the players" : names[seat];
    const words = `Each figure is a change in the chance of winning the match, if all play equally
      well from there. The graph uses only what ${knows} knew at the time.`;
    return [
      h("h3", {}, "Turning points"),
      rows.length ? h("ol", {}, rows) : h("p", {}, "Nothing has swung this match yet."),
      left > 0 && h("p.quiet.judging", {}, `Looking for mistakes: ${left} more to check…`),
      h(
        "ul.quiet",
        {},
        KEY.map((line) => h("li", {}, line)),
      ),
      h("p.quiet", {}, words),
    ];
  }

  /** @param {Turn} turn @param {string} kind @param {object} more @param {Child} label */
  #button({ cause, step }, kind, more, label) {
    const about = { type: "button", "data-key": `${cause} ${step}`, "data-cause": cause, ...more };
    return h(`button.${kind}`, { ...about, onclick: () => this.go(step) }, label);
  }
}
