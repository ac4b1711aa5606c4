// The fields that `graph --group-by` names: `tm`, `flows[0].route`, `flows[*].route`, `inbox.length`.

import { UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';
import type { TermStore } from '../../values/terms/store.js';
import type { Term } from '../../values/terms/term.js';

const EVERY = Symbol('every item');
const SEGMENT = /\[\s*(?:'([^']*)'|"([^"]*)"|([^\]]*?))\s*\]|(?:^|\.)([^.[\]]+)/gy;

type Segment = string | typeof EVERY;

/** Splits at commas, except inside brackets. */
export const splitFields = (list: string): string[] =>
  (list.match(/(?:\[[^\]]*\]|[^,])+/g) ?? []).map((field) => field.trim()).filter(Boolean);

function parse(name: string): Segment[] {
  const found = [...name.matchAll(SEGMENT)];
  if (found.map(([text]) => text).join('') !== name) {
    throw new UserError(`a field is written like tm, rm[0] or flows[*].route, not "${name}"`);
  }
  return found.map(([, single, double, bracketed, dotted]) => {
    const bare = bracketed ?? dotted;
    return bare === '*' ? EVERY : (single ?? double ?? bare);
  });
}

const nameOf = (key: Term): string | undefined => (key.kind === 'primitive' ? String(key.value) : undefined);

function childOf({ keys, items }: Term, name: string): Term | undefined {
  if (keys.length > 0) return items[keys.findIndex((key) => nameOf(key) === name)];
  return /^\d+$/.test(name) ? items[Number(name)] : undefined;
}

export class Field {
  readonly #segments: Segment[];
  #wasSeen = false;
  /** The furthest that a lookup got before it failed, for the error. */
  #miss = { depth: -1, names: [] as string[] };

  constructor(
    readonly name: string,
    readonly store: TermStore,
  ) {
    this.#segments = parse(name);
  }

  /** The field's value, which is `undefined` in a state that lacks it. */
  read(term: Term, depth = 0): Term {
    const segment = this.#segments[depth];
    if (segment === undefined) {
      this.#wasSeen = true;
      return term;
    }
    if (segment === EVERY) {
      const items = term.items.map((item) => this.read(item, depth + 1));
      return this.store.sequence('array', items);
    }
    const hasSize = term.kind !== 'primitive' && (segment === 'length' || segment === 'size');
    const child = childOf(term, segment) ?? (hasSize ? this.store.primitive(term.items.length) : undefined);
    if (child) return this.read(child, depth + 1);
    if (depth > this.#miss.depth) this.#miss = { depth, names: term.keys.flatMap((key) => nameOf(key) ?? []) };
    return this.store.primitive(undefined);
  }

  /** A misspelt field would put every state into one group. */
  refuseIfUnseen(): void {
    if (this.#wasSeen) return;
    const { depth, names } = this.#miss;
    const hint = depth < 0 ? '' : didYouMean(String(this.#segments[depth]), names);
    throw new UserError(`no state has the field "${this.name}"${hint}`);
  }
}
