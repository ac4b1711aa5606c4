// What nft says that the kernel holds. The JSON is that of libnftables-json(5).

// biome-ignore lint/suspicious/noExplicitAny: nft's grammar is open, and what is not recognised is treated as unknown
export type Syntax = any;

export interface Rule {
  /** Such as `inet filter input`. */
  chain: string;
  handle: number;
  text: string;
  /** With the elements of named sets and maps in place of their names. */
  statements: Syntax[];
  /** False if it only counts or logs. */
  hasEffect: boolean;
}

export interface Chain {
  name: string;
  table: string;
  family: string;
  type?: string;
  hook?: string;
  priority: number;
  policy?: string;
  devices: string[];
  rules: Rule[];
}

export interface Ruleset {
  chains: Map<string, Chain>;
  /** By `ruleKey`. */
  rules: Map<string, Rule>;
}

/** The table that watches the probes. It is no part of a listing. */
export const OBSERVER = 'everypath_observer';

export const ruleKey = (table: string, handle: number): string => `${table} ${handle}`;
export const showRule = ({ chain, text }: Rule): string => `${chain}: ${text}`;
export const kindOf = (syntax: Syntax): string => Object.keys(syntax)[0];

/** Every object and array in a piece of syntax, itself included. */
export function* partsOf(syntax: Syntax, seen = new Set<object>()): Generator<Syntax> {
  if (typeof syntax !== 'object' || syntax === null || seen.has(syntax)) return;
  seen.add(syntax);
  yield syntax;
  for (const part of Object.values(syntax)) yield* partsOf(part, seen);
}

export const statementsOf = (rulesets: readonly Ruleset[]): Syntax[] =>
  rulesets.flatMap(({ rules }) => [...rules.values()].flatMap(({ statements }) => statements));

function textsOf(listing: string): Map<string, string> {
  const texts = new Map<string, string>();
  let table = '';
  // A chain with no name spans lines, which are joined to its rule's.
  for (const line of listing.replace(/( # handle \d+)?\n(\t{3,}|\t\t(?=\} # handle))/g, ' ').split('\n')) {
    table = /^table (\S+ \S+) \{/.exec(line)?.[1] ?? table;
    const [, text, handle] = /^\t\t+(.*) # handle (\d+)$/.exec(line) ?? [];
    if (text) texts.set(ruleKey(table, Number(handle)), text);
  }
  return texts;
}

function withElements(syntax: Syntax, sets: ReadonlyMap<string, Syntax>, table: string): Syntax {
  if (typeof syntax === 'string') return sets.get(`${table} ${syntax}`) ?? syntax;
  if (typeof syntax !== 'object' || syntax === null) return syntax;
  if (Array.isArray(syntax)) return syntax.map((part) => withElements(part, sets, table));
  return Object.fromEntries(Object.entries(syntax).map(([key, part]) => [key, withElements(part, sets, table)]));
}

/** From `nft --json list ruleset`, and the same with `--handle` in place of `--json`. */
export function readListing(json: string, listing: string): Ruleset {
  const items: Syntax[] = JSON.parse(json).nftables;
  const all = (kind: string): Syntax[] =>
    items.flatMap((item) => (item[kind] && item[kind].table !== OBSERVER ? item[kind] : []));
  const tableOf = ({ family, table }: Syntax): string => `${family} ${table}`;

  // A set that rules add to stays a name, since its elements depend on the traffic so far. Those that it begins with
  // are a part of that name, so that a change to them shows.
  const filled = new Set(
    all('rule').flatMap((rule) =>
      rule.expr.map(({ set, map }: Syntax) => `${tableOf(rule)} ${set?.set ?? map?.map ?? ''}`),
    ),
  );
  const sets = new Map<string, Syntax>();
  for (const set of [...all('set'), ...all('map')]) {
    const key = `${tableOf(set)} @${set.name}`;
    const elements = set.elem ?? [];
    sets.set(key, filled.has(key) ? `@${set.name} ${JSON.stringify(elements)}` : { set: elements });
  }

  const chains = new Map<string, Chain>();
  for (const chain of all('chain')) {
    const { family, type, hook, prio: priority = 0, policy, dev = [] } = chain;
    const [table, name] = [tableOf(chain), `${tableOf(chain)} ${chain.name}`];
    chains.set(name, { name, table, family, type, hook, priority, policy, devices: [dev].flat(), rules: [] });
  }
  // The JSON of nft 1.0 leaves out the devices of a chain that has several, and whether a table is dormant.
  for (const block of listing.split(/^(?=table )/m)) {
    const table = /^table (\S+ \S+)/.exec(block)?.[1];
    for (const [, name, devices] of block.matchAll(
      /^\tchain (\S+) .*\n.* devices? (?:= \{ )?(.*?)(?: \})? priority/gm,
    )) {
      const chain = chains.get(`${table} ${name}`);
      if (chain) chain.devices = devices.replaceAll('"', '').split(', ');
    }
    if (!/^\tflags .*dormant/m.test(block)) continue;
    for (const chain of chains.values()) if (chain.table === table) chain.hook = undefined;
  }

  const texts = textsOf(listing);
  const rules = new Map<string, Rule>();
  for (const listed of all('rule')) {
    const key = ruleKey(tableOf(listed), listed.handle);
    // What nft cannot put in JSON, such as a chain with no name, it gives as text.
    const statements = listed.expr.map((each: Syntax) =>
      typeof each === 'string' ? { text: each } : withElements(each, sets, tableOf(listed)),
    );
    const rule = {
      chain: `${tableOf(listed)} ${listed.chain}`,
      handle: listed.handle,
      text: texts.get(key) ?? `handle ${listed.handle}`,
      statements,
      hasEffect: statements.some((each: Syntax) => !['match', 'counter', 'log', 'limit'].includes(kindOf(each))),
    };
    rules.set(key, rule);
    chains.get(rule.chain)?.rules.push(rule);
  }
  return { chains, rules };
}
