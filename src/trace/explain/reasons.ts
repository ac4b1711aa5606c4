// Picks, from all that a predicate evaluated, the parts that decided it. Every line states a value that was seen.

import type { AnyNode, Function as FunctionNode } from 'acorn';
import { shortened } from '../text.js';
import type { Evaluation, Part, Trial } from './evaluation.js';
import { isFunction, wordsOf } from './syntax.js';

export interface Reason {
  text: string;
  causes: Reason[];
}

const LONGEST_CODE = 120;
const LONGEST_OPERAND = 50;
const MOST_OPERANDS = 6;
/** When `some` finds no member, so few are each explained. */
const MOST_MEMBERS = 3;
const MOST_REASONS = 60;

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;
const isCall = ({ site }: Part): boolean => isFunction(site.node);

function codeOf({ site: { node, code } }: Part, longest = LONGEST_CODE): string {
  const whole = wordsOf(node, code, false);
  return shortened(whole.length <= longest ? whole : wordsOf(node, code, true), LONGEST_CODE);
}

class Reasoner {
  #count = 0;

  constructor(
    readonly args: readonly unknown[],
    readonly show: (part: Part) => string,
  ) {}

  /** Why a function gave what it gave. */
  ofCall(call: Part): Reason[] {
    const exit = call.parts.findLast(({ site }) => site.node.type === 'ReturnStatement');
    if (!exit) return (call.site.node as FunctionNode).expression ? this.#of(call.parts[0], call) : [];
    const tests = (exit.site.conditions ?? [])
      .filter((condition) => condition.exit !== Boolean(call.value))
      .flatMap(({ test }) => call.parts.findLast(({ site }) => site.node === test) ?? []);
    const causes = [...tests, ...exit.parts.slice(-1)].flatMap((part) => this.#of(part, call));
    const variables = exit.parts.slice(0, -1).map((part) => `${codeOf(part)} = ${this.show(part)}`);
    return variables.length > 0 ? [{ text: `for ${variables.join(', ')}`, causes }] : causes;
  }

  #of(part: Part | undefined, call: Part): Reason[] {
    if (!part || this.#count > MOST_REASONS) return [];
    const { site, parts, value } = part;
    const { node } = site;
    const ofAll = (some: Part[]): Reason[] => some.flatMap((each) => this.#of(each, call));
    if (node.type === 'Literal' || isFunction(node)) return [];
    if (node.type === 'UnaryExpression' && node.operator === '!') return ofAll(parts);
    if (node.type === 'ConditionalExpression') return ofAll(parts);
    if (node.type === 'SequenceExpression') return ofAll(parts.slice(-1));
    if (node.type === 'LogicalExpression') {
      const needsBoth = node.operator === (value ? '&&' : '||');
      return ofAll(needsBoth ? parts : parts.slice(-1));
    }
    this.#count++;
    const claim = `${codeOf(part)} is ${this.show(part)}`;
    const causes = this.#behind(part, call);
    if (causes.length > 0) return [{ text: claim, causes }];
    const trials = part.trials ?? [];
    const last = trials.at(-1);
    const brief = `${codeOf(part, 0)} is ${this.show(part)}`;
    if (last && last.passed === Boolean(value)) {
      const isEvery = part.quantifier === 'every';
      if (isEvery !== last.passed) return [this.#ofTrial(last, `${last.call ? brief : claim} `)];
      const listsAll = !isEvery && trials.length <= MOST_MEMBERS && last.call;
      if (listsAll) return [{ text: brief, causes: trials.map((trial) => this.#ofTrial(trial, '')) }];
    }
    const operands = [...new Set(this.#operandsIn(part))].slice(0, MOST_OPERANDS);
    return [{ text: operands.length > 0 ? `${claim}, where ${operands.join(', ')}` : claim, causes: [] }];
  }

  /** The reasons inside a helper function, or in the definition of a local constant. */
  #behind({ site: { node }, parts, value, isHelper, serial }: Part, call: Part): Reason[] {
    const last = parts.at(-1);
    if (isHelper) return last && isCall(last) && Object.is(last.value, value) ? this.ofCall(last) : [];
    if (node.type !== 'Identifier' || typeof value !== 'boolean') return [];
    const definitions = call.parts.filter((part) => part.site.declares === node.name && part.serial < serial);
    const definition = definitions.at(-1);
    const isSure = definition?.value === value && definitions.every(({ site }) => site === definition.site);
    return isSure ? this.#of(definition, call) : [];
  }

  #ofTrial({ member, index, call }: Trial, opening: string): Reason {
    const parameter: AnyNode | undefined = call && (call.site.node as FunctionNode).params[0];
    const name = call && parameter?.type === 'Identifier' ? `${parameter.name} = ` : '';
    const place = index === undefined ? '' : ` at index ${index}`;
    return { text: `${opening}for ${name}${this.show(member)}${place}`, causes: call ? this.ofCall(call) : [] };
  }

  /** The values that went into an operation. */
  #operandsIn({ site: { node }, parts }: Part): string[] {
    if (node.type === 'MemberExpression') {
      if (node.computed) return parts.slice(1).flatMap((part) => this.#operand(part));
      const isSize = node.property.type === 'Identifier' && /^(length|size)$/.test(node.property.name);
      return isSize ? parts.flatMap((part) => this.#operand(part)) : [];
    }
    return parts.filter((part) => !isCall(part)).flatMap((part) => this.#operand(part));
  }

  #operand(part: Part): string[] {
    const { site, value } = part;
    const { node, code } = site;
    const isName = node.type === 'Identifier' && (code.globals.has(node.name) || code.namespaces.has(node.name));
    const isArgument = isObject(value) && this.args.includes(value);
    if (node.type === 'Literal' || isName || isArgument || typeof value === 'function') return [];
    const [text, shown] = [codeOf(part, LONGEST_OPERAND), this.show(part)];
    const inner = node.type === 'CallExpression' ? [] : this.#operandsIn(part);
    return text === shown ? inner : [`${text} = ${shown}`, ...inner];
  }
}

/**
 * Why a predicate is `expected` on the arguments that `makeArguments` makes afresh. Nothing unless its twin says so too.
 * An object may change after it was compared, so those that the reasons show are taken down in a second run.
 */
export function reasonsFor(
  evaluation: Evaluation,
  predicate: object,
  expected: boolean,
  makeArguments: () => unknown[],
  showValue: (value: unknown) => string,
): Reason[] {
  const texts = new Map<number, string | undefined>();
  const takeDown = ({ serial, value }: Part): void => void (texts.has(serial) && texts.set(serial, showValue(value)));
  const show = ({ serial, value }: Part): string => {
    if (!isObject(value)) return showValue(value);
    if (!texts.has(serial)) texts.set(serial, undefined);
    return texts.get(serial) ?? '';
  };
  for (let runs = 0; runs < 2; runs++) {
    const args = makeArguments();
    const call = evaluation.run(predicate, args, takeDown);
    if (!call || Boolean(call.value) !== expected) break;
    const reasons = new Reasoner(args, show).ofCall(call);
    if (![...texts.values()].includes(undefined)) return reasons;
  }
  return [];
}
