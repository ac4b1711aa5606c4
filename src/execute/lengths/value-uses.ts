// What a script's text does with the value of an expression, where that value is the length of an array. The answer errs
// towards "anything".
import { createRequire } from 'node:module';
import type { AnyNode, BinaryExpression } from 'acorn';
import { parentsIn } from '../outside/code/free-variables.js';

export interface LengthUse {
  /** The code learns only whether the array has an item at each of these. */
  readonly indices: readonly number[];
  /** Whether the function that holds the expression also returns it. */
  readonly isReturned: boolean;
}

/** What was under way at a position: a read of `length`, a call of `push`, or a call of one of the user's functions. */
export type Operation = 'length' | 'push' | 'call';

const DROPPED: LengthUse = { indices: [], isReturned: false };
const TESTED: LengthUse = { indices: [0], isReturned: false };
const RETURNED: LengthUse = { indices: [], isReturned: true };

/** For `length OPERATOR n`, the indices that decide it, less n. */
const DECIDING: Record<string, number[]> = {
  ...{ '>': [0], '<=': [0], '>=': [-1], '<': [-1] },
  ...{ '===': [-1, 0], '!==': [-1, 0], '==': [-1, 0], '!=': [-1, 0] },
};
const MIRRORED: Record<string, string> = { '>': '<', '<': '>', '>=': '<=', '<=': '>=' };

/** By kind of node, the part that is evaluated first. */
const FIRST_PART: Record<string, string> = {
  ExpressionStatement: 'expression',
  ChainExpression: 'expression',
  IfStatement: 'test',
  ConditionalExpression: 'test',
  ReturnStatement: 'argument',
  UnaryExpression: 'argument',
  BinaryExpression: 'left',
  LogicalExpression: 'left',
};

const acorn: typeof import('acorn') = createRequire(import.meta.url)('acorn');

const isMember = (node: AnyNode, name: string): boolean =>
  node.type === 'MemberExpression' &&
  !node.computed &&
  node.property.type === 'Identifier' &&
  node.property.name === name;
const isVariable = ({ type }: AnyNode): boolean => type === 'Identifier' || type === 'ThisExpression';
const isCall = ({ type }: AnyNode): boolean => /^(Call|New|TaggedTemplate)Expression$/.test(type);

function compared({ left, operator, right }: BinaryExpression, length: AnyNode): LengthUse | undefined {
  const [other, relation] = left === length ? [right, operator] : [left, MIRRORED[operator] ?? operator];
  if (other.type !== 'Literal' || !Number.isSafeInteger(other.value)) return undefined;
  const indices = DECIDING[relation]?.map((offset) => (other.value as number) + offset).filter((index) => index >= 0);
  return indices && { indices, isReturned: false };
}

function parse(source: string): AnyNode | undefined {
  for (const sourceType of ['module', 'script'] as const) {
    try {
      return acorn.parse(source, { ecmaVersion: 'latest', sourceType, allowReturnOutsideFunction: true });
    } catch {}
  }
  return undefined;
}

export class ValueUses {
  /** Each node comes after its parent. */
  readonly #parents: Map<AnyNode, AnyNode>;

  constructor(source: string) {
    const tree = parse(source);
    this.#parents = tree ? (parentsIn(tree as never) as unknown as Map<AnyNode, AnyNode>) : new Map();
  }

  /**
   * The position is that of a stack frame. V8 gives an operation the position of its name, except that the first one of a
   * statement gets the statement's, which for a loop's test or an arrow's body is that of its outermost operation. So an
   * operation that holds another of its kind cannot be told from that one.
   */
  at(position: number, operation: Operation): LengthUse | undefined {
    const inner = [...this.#parents.keys()].findLast(({ start, end }) => start <= position && position < end);
    if (!inner) return undefined;
    const node = operation === 'length' ? this.#readAt(inner, position) : this.#callAt(inner, position);
    if (!node) return undefined;
    const holds = (isAlike: (other: AnyNode) => boolean): boolean =>
      [...(parentsIn(node as never).keys() as Iterable<AnyNode>)].some((other) => other !== node && isAlike(other));
    const isCertain =
      node.type !== 'CallExpression'
        ? isMember(node, 'length') && !holds((other) => isMember(other, 'length'))
        : operation === 'push'
          ? isMember(node.callee, 'push')
          : !holds(isCall);
    return isCertain ? this.#useOf(node) : undefined;
  }

  #parentOf(node: AnyNode): AnyNode {
    return this.#parents.get(node) as AnyNode;
  }

  #readAt(inner: AnyNode, position: number): AnyNode | undefined {
    if (inner.type === 'MemberExpression' && position >= inner.object.end) return inner;
    const parent = this.#parentOf(inner);
    if (parent.type === 'MemberExpression' && (parent.property === inner || isVariable(inner))) return parent;
    let first: AnyNode | null = inner;
    while (first && first.type in FIRST_PART) first = Reflect.get(first, FIRST_PART[first.type]);
    return first?.type === 'MemberExpression' && isVariable(first.object) ? first : undefined;
  }

  #callAt(inner: AnyNode, position: number): AnyNode | undefined {
    if (inner.type === 'CallExpression') return position >= inner.callee.end ? inner : undefined;
    const parent = this.#parentOf(inner);
    const callee = parent.type === 'MemberExpression' && parent.property === inner ? parent : inner;
    const call = this.#parentOf(callee);
    return inner.type === 'Identifier' && call.type === 'CallExpression' && call.callee === callee ? call : undefined;
  }

  #useOf(node: AnyNode): LengthUse | undefined {
    const parent = this.#parentOf(node);
    switch (parent.type) {
      case 'ExpressionStatement':
        // Outside a function, it may be the result of an `eval`.
        return this.#functionOf(node) && DROPPED;
      case 'ChainExpression':
        return this.#useOf(parent);
      case 'SequenceExpression':
        return parent.expressions.at(-1) === node ? this.#useOf(parent) : DROPPED;
      case 'UnaryExpression':
        return parent.operator === '!' ? TESTED : parent.operator === 'void' ? DROPPED : undefined;
      case 'BinaryExpression':
        return compared(parent, node);
      case 'LogicalExpression': {
        // Only zero gets past `&&`.
        if (parent.left === node && parent.operator === '&&') return TESTED;
        const use = this.#useOf(parent);
        return use && parent.left === node && parent.operator === '||' ? { ...use, indices: [0, ...use.indices] } : use;
      }
      case 'ConditionalExpression':
        return parent.test === node ? TESTED : this.#useOf(parent);
      case 'IfStatement':
      case 'WhileStatement':
      case 'DoWhileStatement':
      case 'ForStatement':
        return parent.test === node ? TESTED : DROPPED;
      case 'ReturnStatement':
      case 'ArrowFunctionExpression': {
        const holder = this.#functionOf(node);
        if (!holder || holder.async || holder.generator) return undefined;
        // The position of a getter's caller can be that of a call which takes its value.
        return Reflect.get(this.#parentOf(holder), 'kind') === 'get' ? undefined : RETURNED;
      }
      default:
        return undefined;
    }
  }

  #functionOf(node: AnyNode): Extract<AnyNode, { generator: boolean }> | undefined {
    for (let at = node; at.type !== 'Program'; at = this.#parentOf(at)) if ('generator' in at) return at;
    return undefined;
  }
}
