// The view of a match in progress.

import { call } from "./api.js";
import { cardsIn } from "./cards.js";
import { Coach } from "./coach.js";
import {
  announce,
  button,
  byKey,
  checkbox,
  confirmed,
  fill,
  h,
  keyOf,
  mention,
  select,
  shortcuts,
} from "./dom.js";
import { felt, heading, showdown } from "./felt.js";
import { hand, nameOf, ORDERS, ordered, rearrange } from "./hand.js";
import { download, replayLink } from "./links.js";
import { Match, PACES } from "./match.js";
import { showMove } from "./motion.js";
import {
  discardOf,
  goTogether,
  isPass,
  moveButtons,
  moveWords,
  offered,
  prompt,
  wayOut,
} from "./moves.js";
import { helpText, history, rulesText, scoreSheet, sidePanel } from "./panels.js";
import { remember, settings } from "./settings.js";
import { capital, mover, withDrawsSaid } from "./words.js";

/** @type {View} */
export async function playView(root, query, signal) {
  const match = query.get("match") ?? "";
  new Play(root, match, await call("state", { match }, signal), signal);
}

/** @param {State} state of a finished match */
function verdictOn({ winners, seat, scene }) {
  const isShared = winners.length > 1;
  if (winners.includes(seat)) return isShared ? "You share the win" : "You win the match";
  const names = winners.map((winner) => scene.seats[winner].name).join(" and ");
  return `${names} ${isShared ? "share the win" : "wins the match"}`;
}

class Play {
  /** @type {string[]} the held cards that the player has picked */
  picked = [];
  /** @type {string[]} the held cards, from left to right */
  row = [];
  /** The round, by its place, in which the player chose not to go out. */
  warnedIn = -1;
  strip = h("div.strip");
  table = h("div.table");
  dock = h("div.dock");
  tools = h("div.tools");

  /** @param {HTMLElement} root @param {string} name @param {State} state @param {AbortSignal} signal */
  constructor(root, name, state, signal) {
    this.match = new Match(name, state, signal, (moved) => this.update(moved));
    this.coach = new Coach(this.match, (newAdvice) => {
      this.side.show();
      if (newAdvice) this.draw();
    });
    this.side = sidePanel({
      Coach: () => this.coach.panel(),
      Scores: () => scoreSheet(this.state.scene, this.state.sheet, this.state.marks),
      Moves: () => history(this.shown.scene, this.shown.log),
      Rules: () => rulesText(this.state.lesson),
      Help: helpText,
    });
    const stage = h("section.stage", {}, this.strip, this.table, this.dock);
    this.side.element.append(this.tools);
    fill(root, h("div.layout", {}, stage, this.side.element));
    this.listen(signal);
    this.drawTools();
    this.update(false);
  }

  get state() {
    return this.match.state;
  }

  get shown() {
    return this.match.showdown ?? this.state;
  }

  get moves() {
    return this.match.showdown ? [] : this.state.moves;
  }

  get names() {
    return this.picked.map(nameOf);
  }

  /** @param {AbortSignal} signal */
  listen(signal) {
    const ofKind = (/** @type {string} */ kind) => this.moves.find((move) => move.kind === kind);
    const goOut = () =>
      offered(this.moves, this.names).find((move) => move.goes_out) ??
      this.moves.find((move) => move.name === this.state.way_out[0]);
    /** @param {LegalMove | undefined} move @param {string} whyNot */
    const play = (move, whyNot) => (move ? this.play(move) : mention(whyNot));
    shortcuts(
      {
        s: () => play(ofKind("stock"), "You cannot draw from the stock now."),
        p: () => play(ofKind("pile"), "You cannot take from the pile now."),
        x: () => play(this.moves.find(isPass), "You cannot pass now."),
        d: () => this.discard(this.names),
        g: () => play(goOut(), "You cannot go out now."),
        n: () => (this.match.waitsToBeAsked ? this.advance() : this.match.dismiss()),
        h: () => this.hint(),
        u: () => this.undo(),
        "?": () => this.side.visit("Help"),
        arrowleft: (event) => this.along(-1, event.shiftKey),
        arrowright: (event) => this.along(1, event.shiftKey),
        escape: () => this.choose([]),
      },
      signal,
    );
  }

  /** @param {boolean} moved */
  update(moved) {
    const { scene, log } = this.shown;
    const last = log.at(-1);
    const held = ordered(this.state.scene.seats[this.state.seat].groups).flatMap((g) => g.cards);
    this.picked = this.picked.filter(
      (each) => moved && !this.match.showdown && held.includes(each),
    );
    this.coach.moveOn();
    this.draw();
    this.side.show();
    if (moved && last)
      showMove(this.table, last, scene.wild, Math.min(450, PACES[settings.pace] * 0.6));
    announce(`${last ? `${mover(scene, last)} ${last.text}. ` : ""}${scene.status}`);
    if (this.match.showdown) byKey(this.dock, "Next round")?.focus({ preventScroll: true });
  }

  /** One that comes before the last is answered is played if it is still legal. @param {Action} asked */
  async play(asked) {
    this.picked = [];
    await this.match.settled();
    const move = this.moves.find(({ name }) => name === asked.name);
    if (!move) return mention([moveWords(asked), " was not played: it is no longer possible."]);
    const { version, sheet } = this.state;
    if (move.gives_up && this.warnedIn !== sheet.length) {
      const body = h("p", {}, "You can go out now, with ", wayOut(this.state), ".");
      if (!(await confirmed("Pass up going out?", body, "Play it anyway"))) return this.draw();
      this.warnedIn = sheet.length;
    }
    this.match.send("move", { move: move.name, version });
    this.side.leave();
  }

  /** @param {string[]} names */
  discard(names) {
    const move = discardOf(this.moves, names);
    if (move) this.play(move);
    else mention(names.length === 1 ? "You cannot discard that card now." : "Pick one card first.");
  }

  async advance() {
    await this.match.settled();
    if (this.match.agentIsNext) this.match.send("advance");
  }

  async undo() {
    await this.match.settled();
    const { can_undo: can, undo_reopens: reopens, over, version } = this.state;
    if (!can) return mention("You have no move to take back.");
    if (reopens) {
      const what = over ? "match" : "round";
      const body = h("p", {}, `Your last move is taken back, and the ${what}'s result with it.`);
      const answer = confirmed(`Reopen the finished ${what}?`, body, "Reopen it");
      if (!(await this.match.heldFor(answer))) return;
    }
    this.match.send("undo", { version });
  }

  async hint() {
    await this.match.settled();
    if (!this.coach.mayHint) return mention("A hint is for your own turn.");
    this.coach.ask();
    this.side.visit("Coach");
  }

  /** @param {boolean} whole */
  review(whole) {
    this.coach.review(whole);
    this.side.visit("Coach");
  }

  /** @param {string[]} picked */
  choose(picked) {
    this.picked = picked;
    this.draw();
  }

  /** A card joins those that are picked if some move plays them all. @param {string} held */
  pick(held) {
    const more = [...this.picked, held];
    if (this.picked.includes(held)) this.choose(this.picked.filter((each) => each !== held));
    else this.choose(goTogether(this.moves, more.map(nameOf)) ? more : [held]);
  }

  /** @param {string} held @param {string} onto */
  drop(held, onto) {
    if (this.row.includes(onto)) {
      rearrange(this.row, held, onto);
      this.drawTools();
    }
    this.draw();
    if (onto === "pile") this.discard([nameOf(held)]);
  }

  /** Picks the next card, or carries this one past it. @param {number} way @param {boolean} carry */
  along(way, carry) {
    const focused = keyOf(document.activeElement);
    const at = this.row.indexOf(this.row.includes(focused) ? focused : this.picked[0]);
    const next = this.row.at(at < 0 ? Math.min(way, 0) : (at + way) % this.row.length);
    if (!next || this.match.showdown) return;
    if (carry && at >= 0) return this.drop(this.row[at], next);
    this.choose([next]);
    byKey(this.table, next)?.focus();
  }

  draw() {
    const { scene, log } = this.shown;
    const verdict = this.state.over ? verdictOn(this.state) : undefined;
    fill(this.strip, heading(scene, this.state.title));
    fill(this.table, this.match.showdown ? showdown(scene, log, verdict) : this.felt());
    fill(this.dock, this.match.showdown ? this.afterRound() : this.inRound());
  }

  felt() {
    const { scene, log, seat } = this.state;
    const advice = this.coach.hint?.moves[0];
    const shown = ordered(scene.seats[seat].groups);
    this.row = shown.flatMap((group) => group.cards);
    const last = log.at(-1);
    const drawn = last?.seat === seat && this.state.your_turn ? cardsIn(last.text) : [];
    const marks = { wild: scene.wild, picked: this.picked, advised: advice?.cards ?? [], drawn };
    /** @param {LegalMove} [move] */
    const target = (move) =>
      move && {
        act: () => this.play(move),
        label: withDrawsSaid(move.name),
        advised: move.name === advice?.name,
      };
    const take = this.moves.find((move) => move.kind === "pile");
    return felt(scene, log, {
      hand: hand(shown, marks, this.pick.bind(this), this.drop.bind(this)),
      stock: target(this.moves.find((move) => move.kind === "stock")),
      pile: target(take ?? discardOf(this.moves, this.names)),
    });
  }

  inRound() {
    const advice = this.coach.hint?.moves[0];
    const moves = offered(this.moves, this.names);
    const advised = this.moves.find((move) => move.name === advice?.name);
    if (advised && !this.picked.length && !moves.includes(advised)) moves.push(advised);
    return [
      h(
        "p.prompt",
        {},
        prompt(this.state, this.names),
        advice && h("span.advice", {}, "Coach: ", moveWords(advice)),
      ),
      h(
        "div.moves",
        {},
        moveButtons(moves, advice?.name, (move) => this.play(move)),
        this.match.waitsToBeAsked &&
          button("Next move", () => this.advance(), { class: "primary" }),
      ),
      h(
        "div.helpers",
        {},
        button("Hint", () => this.hint(), { disabled: !this.coach.mayHint }),
        this.shared(),
      ),
    ];
  }

  afterRound() {
    const { over } = this.state;
    const replay = h("a.btn", { href: replayLink({ match: this.match.name }) }, "Replay");
    const next = over
      ? [
          button("Review the match", () => this.review(true), { class: "primary" }),
          replay,
          h("a.btn", { href: "#/" }, "New match"),
        ]
      : [
          button("Next round", () => this.match.dismiss(), { class: "primary" }),
          button("Review the round", () => this.review(false)),
        ];
    return [h("div.moves", {}, next), h("div.helpers", {}, this.shared())];
  }

  shared() {
    return [
      button("Undo", () => this.undo(), { disabled: !this.state.can_undo }),
      button("Score sheet", () => this.side.visit("Scores"), { class: "narrow-only" }),
      button("How to play", () => this.side.visit("Help"), { class: "narrow-only" }),
    ];
  }

  drawTools() {
    const { name } = this.match;
    /** @type {[string, string][]} */
    const paces = Object.keys(PACES).map((pace) => [
      pace,
      pace === "step" ? "On request" : capital(pace),
    ]);
    /** @param {Partial<typeof settings>} changes */
    const change = (changes) => {
      remember(changes);
      this.match.schedule();
      this.draw();
    };
    fill(
      this.tools,
      select("Pace", paces, settings.pace, (pace) => change({ pace })),
      select("Hand", ORDERS, settings.order, (order) => change({ order, ownOrder: this.row })),
      checkbox("Four colours", settings.fourColours, (fourColours) => change({ fourColours })),
      h(
        "div.row.end",
        {},
        h("a", { href: replayLink({ match: name }) }, "Replay"),
        button("Download", () => download(name, this.state.over), { class: "link" }),
      ),
    );
  }
}
