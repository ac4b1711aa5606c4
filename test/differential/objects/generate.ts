// Seeded programs that store, share, move, compare, reorder and iterate objects. All are legal unless they `cheat`.
import { type Blueprint, bounded, type Program } from '../blueprint.js';
import { Rng } from '../rng.js';
import { COMMON, DECLARATIONS, FEATURES, HOLDERS, NESTINGS } from './grammar.js';

export interface ObjectOptions {
  maxStates?: number;
  /** Makes a symmetric program, whose members share objects. */
  symmetric?: boolean;
  /** Gives it fairness, and liveness properties in place of the others. */
  liveness?: boolean;
  /** Has a step change any constant that it comes across in the state. */
  cheat?: boolean;
}

type Holder = { kind: string; at: string };

const COMMON_KINDS = ['reference', 'reference', 'array', 'array', 'array', 'record', 'record', 'map', 'map', 'set'];
const WORD = /\b[A-Z]{3,}\b/g;

/** Writes phrases with a random part of the features. */
class Author {
  readonly has: Record<string, boolean> = {};
  readonly #banned: RegExp[];

  constructor(
    readonly rng: Rng,
    given: Record<string, boolean>,
  ) {
    for (const [name, [chance]] of Object.entries(FEATURES)) this.has[name] = given[name] ?? rng.percent(chance);
    // A clone of the root would hold the inner workings of libraries.
    if (this.has.root) this.has.clones = false;
    this.#banned = Object.keys(FEATURES).flatMap((name) => (this.has[name] ? [] : FEATURES[name][1]));
    if (!this.has.order) this.#banned.push(/digest|Sealed|handler/);
  }

  allowed = (phrases: string[] = []) => phrases.filter((phrase) => !this.#banned.some((ban) => ban.test(phrase)));

  kind(): string {
    const kinds = [...COMMON_KINDS, ...Object.keys(HOLDERS)];
    return this.rng.pick(kinds.filter((kind) => this.allowed(HOLDERS[kind].MAKE).length > 0));
  }

  /** One of the holder's own phrases, if it has any of that name, with its other words left in. */
  phrase({ kind, at }: Holder, word: string): string | undefined {
    const phrases = this.allowed(HOLDERS[kind][word]);
    return phrases.length > 0 ? this.rng.pick(phrases).replaceAll('$', at) : undefined;
  }

  anyPhrase(holders: Holder[], word: string): string | undefined {
    const able = holders.filter(({ kind }) => this.allowed(HOLDERS[kind][word]).length > 0);
    return able.length > 0 ? this.phrase(this.rng.pick(able), word) : undefined;
  }

  expand(text: string, holders: Holder[] = []): string {
    return text.replace(WORD, (word) => {
      const phrase = COMMON[word] ? this.rng.pick(this.allowed(COMMON[word])) : this.anyPhrase(holders, word);
      return this.expand(phrase ?? { TAKE: 'GET', GET: 'NEW', HAS: 'x.n === 0', PUT: '', CHANGE: '' }[word], holders);
    });
  }

  /** Writing to what is frozen throws, and so does cloning a function. */
  guarded(statement: string, otherwise: string): string {
    return this.has.freezing || this.has.clones ? `try { ${statement} } catch { ${otherwise} }` : statement;
  }

  /** A change of the state, in terms of `n`. */
  change(holders: Holder[], source = 'SOURCE'): string {
    const { rng } = this;
    const holder = rng.pick(holders);
    const twin = holders.find(({ kind, at }) => kind === holder.kind && at !== holder.at);
    const [all, copy] = [this.phrase(holder, 'ALL'), this.phrase(holder, 'COPY')];
    const touch = 'if (!x.fixed) { TOUCH }';
    const withItem = (body: string) => () => `const x = ${source}; if (x) { ${body} }`;
    const onItems = [withItem('PUT'), withItem('PUT'), withItem(touch), withItem(`PUT ${touch}`), withItem('PUT PUT')];
    if (source !== 'SOURCE') return rng.oneOf(...onItems);
    const old = { kind: holder.kind, at: 'old' };
    return rng.oneOf(
      ...onItems,
      withItem(touch),
      withItem(`PUT ${touch} s.n = NUMBER % 3;`),
      () => this.phrase(holder, 'CHANGE'),
      () => 'CHANGE',
      () => 's.n = NUMBER % 3;',
      this.has.order && all !== undefined && (() => `for (const x of [...${all}]) if (x) { ${touch} }`),
      copy !== undefined && (() => `${(twin ?? holder).at} = ${copy};`),
      twin && (() => `${holder.at} = ${twin.at};`),
      twin && (() => `[${holder.at}, ${twin.at}] = [${twin.at}, ${holder.at}];`),
      twin && (() => `s.n = Number(${holder.at} === ${twin.at});`),
      () =>
        `let old = ${holder.at}; ${holder.at} = ${copy ?? this.phrase(holder, 'MAKE')}; ${this.phrase(old, 'CHANGE')} ` +
        (twin ? `${twin.at} = old;` : `s.n = ${this.phrase(old, 'READ')} % 3;`),
    );
  }

  /** `body` as a block, with `n` declared if it uses that. */
  withNumber(number: string, body: string, holders: Holder[]): string {
    const text = this.expand(body, holders);
    const usesNumber = /(?<![.'\w])n\b(?!:)/.test(text);
    return usesNumber ? `{ const n = ${this.expand(number, holders)}; ${text} }` : `{ ${text} }`;
  }

  statement(holders: Holder[], isWatched: boolean): string {
    const { rng } = this;
    const number = rng.pick(['NUM', 'NUM', 'NUM', 's.n', 'NUMBER % 3', 'step.choose([0, 1])']);
    const change = (source?: string) => this.guarded(this.change(holders, source), 's.n = 2;');
    const all = this.has.order && this.anyPhrase(holders, 'ALL');
    const offered = rng.pick([
      '[ITEM, ITEM]',
      '[ITEM, NEW]',
      ...(all ? [all.endsWith(')') ? `[...${all}]` : all] : []),
    ]);
    const roll = rng.below(100);
    let body = change();
    if (roll < 10) body = `const chosen = step.choose(${offered}); ${change('chosen')}`;
    else if (roll < 18) body = `if (NUMBER % 2 === BIT) { ${body} }`;
    else if (roll < 28) body = "step.emit('saw', 'NUM ' + NUMBER + NUMBER);";
    else if (roll < 50 && isWatched) body = `const x = ITEM ?? NEW; step.emit('met', x); ${this.guarded('PUT', '')}`;
    return this.withNumber(number, body, holders);
  }

  /** An invariant that keeps the items that it is shown, and tells what becomes of them. */
  keeper(holders: Holder[]): Blueprint['classes'][number] {
    const { rng } = this;
    const kept = { kind: this.kind(), at: rng.percent(70) ? 'this.state.kept' : 'this.state' };
    const start = this.expand(this.phrase(kept, 'MAKE'));
    const seeing = (text: string) => this.expand(`{ const s = this.model; ${text} }`, [kept, kept, ...holders]);
    const keep = this.guarded(this.phrase(kept, 'PUT') ?? this.phrase(kept, 'CHANGE'), '');
    const report = "if (NUMBER === 2) this.reportViolation(new Violation(this, 'saw ' + NUMBER));";
    const hook = (chance: number, header: string, ...body: string[]) =>
      rng.percent(chance) ? [{ header, body: body.map(seeing) }] : [];
    return {
      name: 'Keeper',
      state: kept.at === 'this.state' ? start : `{ kept: ${start} }`,
      callbacks: [
        ...hook(100, 'met_cb(x)', "this.cover('met ' + Number(HAS) + NUMBER);", `const n = NUM; ${keep}`),
        ...hook(25, 'path_start_cb()', `const n = NUM, x = ITEM; if (x) { ${keep} }`),
        ...hook(50, 'transition_end_cb()', rng.pick([report, "this.cover('kept ' + NUMBER + NUMBER);"])),
        ...hook(25, 'path_end_cb(_, cached)', `if (!cached) { ${report} }`),
      ],
    };
  }
}

/** The declarations that a program mentions, and those that they mention. */
function declarationsFor(text: string): string[] {
  const needed: string[] = [];
  for (const line of DECLARATIONS.toReversed()) {
    if (new RegExp(`\\b${line.split(/\W+/)[1]}\\b`).test(text + needed.join())) needed.unshift(line);
  }
  return needed;
}

export function designObjects(seed: number, { symmetric, liveness, cheat }: ObjectOptions = {}): Blueprint {
  const rng = new Rng(seed);
  const author = new Author(rng, cheat ? { constants: true } : {});
  const members = symmetric ? rng.pick([2, 2, 3]) : undefined;

  const kinds = [rng.pick(COMMON_KINDS.slice(0, -1)), ...rng.several(1, 2, () => author.kind())];
  if (rng.percent(35)) kinds.push(rng.pick(kinds));
  const fields = kinds.map((kind, index) => {
    const [path, start] = rng.pick(NESTINGS);
    const isOwn = symmetric && (index === 0 || rng.percent(40));
    const make = () => `f${index}: ${start.replace('$', author.expand(author.phrase({ kind, at: '' }, 'MAKE')))}`;
    return { kind, at: path.replace('$', `${isOwn ? 's.own[i]' : 's'}.f${index}`), isOwn, make };
  });
  const shared = fields.filter(({ isOwn }) => !isOwn);

  // Steps that run once each meet again in other orders, which is where states are merged, rightly or wrongly.
  const runsOnce = cheat || rng.percent(liveness ? 20 : 75);
  const isWatched = rng.percent(30) && (!symmetric || shared.length > 0);
  const races = rng.percent(45) && author.anyPhrase(shared, 'ADD');
  const race = (n: number) => author.withNumber(`${n % 3}`, author.guarded(`const x = NEW; ${races}`, ''), fields);
  const self = symmetric ? 's.own[i]' : 's';
  const actions = rng.several(
    (symmetric ? 1 : 2) + Number(Boolean(races)),
    symmetric ? 2 : 4,
    (index): Blueprint['actions'][number] => ({
      name: `a${index}`,
      process: `p${index}`,
      fair: liveness ? rng.pick([undefined, 'weak', 'strong']) : undefined,
      when: [
        ...(runsOnce ? [`!${self}.done[${index}]`] : []),
        ...(rng.percent(15) ? [author.expand('NUMBER % 3 !== 1 + BIT', fields)] : []),
      ],
      run: [
        ...(runsOnce ? [`${self}.done[${index}] = true;`] : []),
        ...(races && index < 2 + rng.below(2)
          ? [race(index)]
          : rng.several(1, 3, () => author.statement(fields, isWatched))),
      ],
    }),
  );
  const addTo = (text: string) => rng.pick(actions).run.push(author.withNumber('NUM', text, fields));
  if (symmetric) {
    const other = `s.own[step.choose([${Array.from({ length: members }, (_, i) => i)}])]`;
    const theirs = [{ ...fields[0], at: fields[0].at.replace('s.own[i]', 'other') }];
    const give = author.guarded(`const x = ITEM; if (x) { ${author.anyPhrase(theirs, 'PUT')} }`, '');
    if (rng.percent(60)) addTo(`const other = ${other}; ${give}`);
    // A member is an item too, which others may hold.
    if (rng.percent(50)) addTo(author.guarded('const x = s.own[i]; PUT', ''));
  }
  if (cheat) addTo('const x = ITEM; if ([Idle, Twin, Busy].includes(x)) x.changed = true;');

  const test = (text: string) => {
    const body = author.expand(text, fields);
    return `(s) => ${symmetric ? `s.own.every((_, i) => ${body})` : body}`;
  };
  const safety = (index: number) =>
    rng.oneOf(
      () => `always('always${index}', ${test('NUMBER % 3 !== 1 + BIT || NUMBER % 2 === 0')})`,
      () => `always('always${index}', ${test(`NUMBER % 3 !== 1 + BIT${runsOnce ? ` || !${self}.done[BIT]` : ''}`)})`,
      () => `sometimes('sometimes${index}', ${test('NUMBER % 2 === BIT')})`,
      index === 0 && (() => `noDeadlock(${test('NUMBER % 3 !== 1')})`),
    );
  const goal = () => test('NUMBER % 2 === BIT');
  const properties = liveness
    ? [
        `eventually('once', ${goal()})`,
        `alwaysEventually('often', ${goal()})`,
        `leadsTo('answer', ${goal()}, ${goal()})`,
      ]
    : rng.several(0, 3, safety);

  const tells = actions.some(({ run }) => run.join().includes("'saw'"));
  const callbacks = tells ? [{ header: 'saw_cb(label)', body: ['this.cover(label);'] }] : [];
  if (author.has.order && !symmetric && rng.percent(40)) {
    const header = rng.pick(['transition_end_cb(s)', 'path_end_cb(s, cached)']);
    const cover = `this.cover(describe(${rng.pick(['s', rng.pick(fields).at])}));`;
    callbacks.push({ header, body: [header.includes('cached') ? `if (!cached) ${cover}` : cover] });
  }
  const classes = callbacks.length > 0 ? [{ name: 'Witness', state: '0', callbacks }] : [];
  if (isWatched && !liveness) classes.push(author.keeper(shared));

  const states = rng.several(1, rng.percent(15) ? 2 : 1, () => {
    const done = runsOnce ? [`done: [${actions.map(() => false)}]`] : [];
    const own = ['n: 0', 'fixed: true', ...done, ...fields.filter(({ isOwn }) => isOwn).map(({ make }) => make())];
    const rest = symmetric ? [`own: [${Array(members).fill(`{ ${own.join(', ')} }`)}]`] : done;
    return ['n: 0', ...rest, ...shared.map(({ make }) => make())];
  });
  const setup = rng.several(0, rng.percent(50) ? 2 : 0, () => {
    const statement = author.withNumber('NUM', author.guarded(author.change(fields), ''), fields);
    return symmetric ? `s.own.map((_, i) => ${statement});` : statement;
  });
  const pieces = { states, setup, members, actions, properties, classes };
  return { declarations: declarationsFor(JSON.stringify(pieces)), ...pieces };
}

/** A program of at most `maxStates` states, with the whole of its graph from the plain search. */
export const generateObjects = (seed: number, options: ObjectOptions = {}): Program =>
  bounded(designObjects(seed, options), options.maxStates ?? 30);
