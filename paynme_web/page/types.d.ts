// What the server sends. A card is its name, such as "10H"; one that lies face down is "".

type Child = Node | string | number | false | null | undefined | Child[];
type Interval = [number, number];
type Group = { kind: string; cards: string[] };
type Hand = { groups: Group[]; deadwood: number; wild: string[] };
type Lesson = { paragraphs: string[]; example: Hand };
type Mark = { kind: string; step: number };
type SheetRow = { round: number; scores: number[]; went_out: number | null };
type Source = { match?: string; file?: string; index?: number };
type Choice = { game: string; players: number; options: Record<string, string> };
type About = {
  lesson: Lesson;
  agents: string[];
  deck: string[];
  fields: string[];
  moments: Record<string, string>;
};
type Action = { name: string; kind: string; cards: string[] };
type LegalMove = Action & { deadwood: number; goes_out: boolean; gives_up: boolean };
type Told = { seat: number; kind: string; text: string; inherited: boolean; opinion?: Opinion };

interface Seat {
  name: string;
  total: number;
  groups: Group[];
  laid: Group[];
  deadwood: number | null;
  score: number | null;
  parts: [words: string, points: number][];
  notes: string[];
  lit: boolean;
}

interface Scene {
  heading: string;
  status: string;
  goal: string;
  progress: string;
  wild: string[];
  wild_words: string;
  seats: Seat[];
  near: number;
  stock: number;
  pile: string[];
  table: Group[];
  scored: boolean;
  penalties: boolean;
}

interface State {
  version: string;
  title: string;
  seat: number;
  over: boolean;
  winners: number[];
  your_turn: boolean;
  scene: Scene;
  log: Told[];
  showdown: { scene: Scene; log: Told[] } | null;
  moves: LegalMove[];
  way_out: string[];
  can_undo: boolean;
  undo_reopens: boolean;
  sheet: SheetRow[];
  marks: Mark[];
  lesson: Lesson;
}

interface AdvisedMove extends Action {
  points: number;
  interval: Interval;
  behind: Interval;
  win_chance: number;
  win_interval: Interval;
  reasons: string[];
}

interface Hint {
  deals: number;
  done: boolean;
  notes: string[];
  moves: AdvisedMove[];
}

type Reading = { round: number; moment: string; words: string };
/** With several readings, it has nothing but them. */
type Analysis = Hint & { readings: Reading[]; given: string[]; hand: Hand };
type BoardState = {
  choice: Choice | null;
  cards: Record<string, string[]>;
  typed: Record<string, string>;
};

interface Mistake {
  step: number;
  round: number;
  played: string;
  better: string;
  cost: number;
  cost_interval: Interval;
  win_cost: number;
  win_cost_interval: [number, number];
  reasons: string[];
  position: Scene;
}

interface Review {
  decisions: number;
  confirmed: number;
  margin: number;
  luck: number;
  skill: number;
  mistakes: Mistake[];
}

interface Opinion {
  value: number | null;
  probability: number;
  choices: { name: string; probability: number; played: boolean }[];
}

type Critic = { reward: string; gamma: number };

interface Turn {
  step: number;
  round: number;
  cause: "deal" | "draw" | "play" | "showdown" | "mistake";
  seat: number;
  gain: number;
  told: Told | null;
  better?: string;
}

interface Course {
  names: string[];
  seat: number | null;
  chances: number[][];
  rounds: Frame["rounds"];
  turns: Turn[];
  to_judge: number;
}

interface Frame {
  title: string;
  step: number;
  last_step: number;
  move: number;
  place: number;
  rounds: { round: number; step: number }[];
  finished_rounds: number;
  over: boolean;
  open: boolean;
  seat: number | null;
  own_seat: number;
  scene: Scene;
  log: Told[];
  sheet: SheetRow[];
  marks: Mark[];
  judge: string;
  judges: string[];
  critic: Critic | null;
  agents: string[];
  stand_ins: string[];
}

type GameOption = { name: string; usual: boolean | string; label: string; line: string };

interface Game {
  game: string;
  title: string;
  players: number;
  line: string;
  seats: number[];
  options: GameOption[];
  lengths: { label: string; options: Record<string, string> }[];
}

interface Summary {
  fault?: string;
  title: string;
  players: string[];
  names: string[];
  seat: number;
  scores: number[];
  winners: number[];
  over: boolean;
  round: number;
  marks: string[];
}

type OwnMatch = Summary & { match: string; time: number };
type OpenedFile = { file: string; name: string; copy: boolean; time: number; size: number };
type Library = { matches: OwnMatch[]; files: OpenedFile[]; upload_limit: number };

interface Page {
  name: string;
  count: number;
  read: number;
  found: number;
  agents: string[];
  page_size: number;
  matches: (Summary & { index: number; margin: number; swing: number })[];
}

/** Fills `root`, and stops all its work when the signal is aborted. */
type View = (root: HTMLElement, query: URLSearchParams, signal: AbortSignal) => Promise<void>;
