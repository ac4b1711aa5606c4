// Legal JavaScript that may not be what a model means: identity and order, where its author thinks of values.

import { Tracer } from '../../execute/diagnosis/tracer.js';
import { Interpreter } from '../../execute/interpreter.js';
import type { Counts } from '../../search/result.js';
import { ModelError } from '../../support/errors.js';
import { locationOfThrow } from '../../support/location.js';
import { contentOf } from '../../values/content.js';
import { thaw } from '../../values/copy.js';
import { fieldName, fieldSuffix } from '../../values/field-names.js';
import { OrderChanged, type Place } from '../../values/terms/orders.js';
import { TermStore, UnsupportedValue } from '../../values/terms/store.js';
import { sameTerms, type Term } from '../../values/terms/term.js';

/** What multiplies the states does so from the first few. */
const MOST_STEPS = 2000;

const VALUE_FORMS: Record<string, string> = { set: 'a ValueSet', Set: 'a ValueSet', record: 'a ValueMap or value(…)' };

interface Difference {
  cause: 'order' | 'sharing';
  path: string;
  place: Place;
  kind: string;
}

const at = (site: Error | undefined): string => {
  const location = locationOfThrow(site);
  return location === undefined ? '' : ` at ${location}`;
};

/** For two terms with equal content. */
function differenceOf(left: Term, right: Term, path: string, place: Place): Difference | undefined {
  const { kind, keys, items } = left;
  if (left === right || left.isAtom || right.isAtom) return undefined;
  if (kind === 'reference' || right.kind === 'reference') return { cause: 'sharing', path, place, kind };
  if (kind !== right.kind || items.length !== right.items.length) return undefined;
  const isReordered = !sameTerms(keys, right.keys) && keys.every((key) => right.keys.includes(key));
  if (isReordered) return { cause: 'order', path, place, kind };
  for (const [index, item] of items.entries()) {
    const key = keys[index]?.kind === 'primitive' ? keys[index].value : index;
    const found = differenceOf(item, right.items[index], path + fieldSuffix(key), place.child(kind, key));
    if (found) return found;
  }
  return undefined;
}

function warningOf({ cause, path, place, kind }: Difference, tracer: Tracer): string {
  const start = `some states differ only in ${cause === 'order' ? 'the order of' : 'which object is'} ${fieldName(path)}`;
  if (cause === 'sharing') {
    return `${start}, as one is shared${at(tracer.sharing)}. If its identity does not matter, store value(…) or a copy`;
  }
  const site = tracer.orderReads.get(place) ?? [...tracer.orderReads.values()][0];
  return `${start}, which code reads${at(site)}. If that order does not matter, use ${VALUE_FORMS[kind] ?? 'a ValueMap'}`;
}

/** Goes over the first states again, and looks for two with equal content. */
function multipliers(interpreter: Interpreter, depth: number): Iterable<string> {
  const found = new Map<string, string>();
  const tracer = new Tracer();
  const scratch = new TermStore();
  const byContent = new Map<Term, Term>();
  const depths = new Map(interpreter.starts.map(({ state }) => [state, 0]));
  const paths = [...interpreter.paths, 'a shared object'];
  let steps = 0;
  interpreter.tracer = tracer;
  try {
    for (const [state, level] of depths) {
      if (byContent.size > MOST_STEPS) break;
      const content = contentOf(scratch, thaw(interpreter.store, state));
      const twin = byContent.get(content) ?? state;
      byContent.set(content, twin);
      const next = level < depth && steps < MOST_STEPS ? interpreter.successors(state) : [];
      steps += next.length + interpreter.program.actions.length / 8;
      for (const each of next) if (!depths.has(each.state)) depths.set(each.state, level + 1);
      for (const [part, path] of paths.entries()) {
        const difference = differenceOf(
          twin.items[part],
          state.items[part],
          path,
          interpreter.orders.root.child('array', part),
        );
        if (!difference || found.has(difference.cause)) continue;
        // It may be only a property that reads the order.
        for (const property of interpreter.program.properties.keys()) interpreter.holds(state, property);
        found.set(difference.cause, warningOf(difference, tracer));
      }
    }
  } catch (error) {
    // The search may have stopped short of this code, and the verdict is the search's.
    if (![ModelError, OrderChanged, UnsupportedValue].some((Class) => error instanceof Class)) throw error;
  }
  return found.values();
}

export function stateWarnings({ hints, program, runner }: Interpreter, { depth }: Counts): string[] {
  const warnings = runner.outside.warnings();
  if (hints.equalMember) {
    const { field, kind, site } = hints.equalMember;
    const [member, Class] = kind === 'set' ? ['member', 'Set'] : ['key', 'Map'];
    warnings.push(
      `${field} was given an object that equals a ${member} without being it${at(site)}. A ${Class} goes by identity; ` +
        `to compare by content, use a Value${Class} or value(…)`,
    );
  }
  const mayMultiply = hints.hasShared || program.orders.some((rule) => rule.startsWith('kept'));
  if (mayMultiply) warnings.push(...multipliers(new Interpreter(program), depth));
  return warnings;
}
