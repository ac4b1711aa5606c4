// Rewrites the text of a function so that it tells an `Evaluation` the value of each part of its conditions.
// JavaScript still runs it, so no rule of the language is written a second time here.

import type { AnyNode, CallExpression, Function as FunctionNode, IfStatement, ReturnStatement } from 'acorn';
import { type Code, childrenOf, isFunction, rewrite } from './syntax.js';

/** The variable that holds the `Evaluation`. */
export const LISTENER = 'everypath$evaluation';

/** A test on the way to a `return`. `exit` is the constant that the function gives when the test goes the other way. */
export interface Condition {
  test: AnyNode;
  exit?: boolean;
}

/** An expression, a function or a `return`. */
export interface Site {
  node: AnyNode;
  code: Code;
  /** The constant that this expression is the value of. */
  declares?: string;
  conditions?: Condition[];
}

const OPERATIONS = /^(Member|Binary|Logical|Conditional|Sequence|Unary)Expression$/;

function variablesIn(node: AnyNode | null | undefined): AnyNode[] {
  if (!node || node.type === 'Identifier') return node ? [node] : [];
  if (node.type === 'VariableDeclarator') return variablesIn(node.id);
  if (node.type === 'Property') return variablesIn(node.value);
  return /^(VariableDeclaration|ArrayPattern|ObjectPattern)$/.test(node.type)
    ? childrenOf(node).flatMap(variablesIn)
    : [];
}

/** The condition that an `if` sets on the statements after it, by leaving early. */
function earlyExitOf({ test, consequent }: IfStatement): Condition[] {
  const last = consequent.type === 'BlockStatement' ? consequent.body.at(-1) : consequent;
  if (last?.type === 'ContinueStatement') return [{ test }];
  if (last?.type !== 'ReturnStatement') return [];
  return [{ test, exit: last.argument?.type === 'Literal' ? Boolean(last.argument.value) : undefined }];
}

class Instrumenter {
  /** From the outermost node to the one that is being rewritten. */
  readonly #ancestors: AnyNode[] = [];

  constructor(
    readonly code: Code,
    readonly sites: Site[],
  ) {}

  /** Reports nothing of the node itself, only of the functions, tests and constants inside it. */
  readonly within = (node: AnyNode): string => {
    this.#ancestors.push(node);
    const text = this.#rewritten(node);
    this.#ancestors.pop();
    return text;
  };

  #rewritten(node: AnyNode): string {
    const only = (special: AnyNode | null | undefined, textOf: (child: AnyNode) => string): string =>
      rewrite(this.code.source, node, (child) => (child === special ? textOf(child) : this.within(child)));
    if (isFunction(node)) return only((node as FunctionNode).body, () => this.#body(node));
    if (node.type === 'IfStatement') return only(node.test, this.#expression);
    if (node.type === 'ReturnStatement') return only(node.argument, () => this.#returned(node));
    const holder = this.#ancestors.at(-2);
    if (node.type === 'VariableDeclarator' && node.id.type === 'Identifier') {
      const name = holder?.type === 'VariableDeclaration' && holder.kind === 'const' ? node.id.name : undefined;
      return only(node.init, (init) => this.#expression(init, name));
    }
    return rewrite(this.code.source, node, this.within);
  }

  #begin(site: Omit<Site, 'code'>): string {
    return `${LISTENER}.begin(${this.sites.push({ ...site, code: this.code }) - 1})`;
  }

  #reported(site: Omit<Site, 'code'>, text: string): string {
    return `(${LISTENER}.end(${this.#begin(site)}, (${text})))`;
  }

  #body(node: AnyNode): string {
    const { body } = node as FunctionNode;
    if (body.type !== 'BlockStatement') return this.#reported({ node }, this.#expression(body));
    const call = `${LISTENER}$call`;
    return `{ const ${call} = ${this.#begin({ node })}; try ${this.within(body)} finally { ${LISTENER}.leave(${call}); } }`;
  }

  /** A `return` reports the variables of the loops around it, and then its value. */
  #returned(node: ReturnStatement): string {
    const path = this.#ancestors.slice(this.#ancestors.findLastIndex(isFunction));
    const conditions = path.flatMap((outer, depth): Condition[] => {
      if (outer.type === 'IfStatement') return [{ test: outer.test }];
      if (outer.type !== 'BlockStatement') return [];
      const earlier = outer.body.filter(({ end }) => end <= path[depth + 1].start);
      return earlier.flatMap((statement) => (statement.type === 'IfStatement' ? earlyExitOf(statement) : []));
    });
    const variables = path.flatMap((outer) => {
      if (outer.type === 'ForStatement') return variablesIn(outer.init);
      return outer.type === 'ForOfStatement' || outer.type === 'ForInStatement' ? variablesIn(outer.left) : [];
    });
    const parts = [...variables, node.argument as AnyNode].map((part) => this.#expression(part));
    return this.#reported({ node, conditions }, parts.join(', '));
  }

  readonly #expression = (node: AnyNode, declares?: string): string => {
    if (node.type === 'SpreadElement') return `...${this.#expression(node.argument)}`;
    if (isFunction(node) || /^(ClassExpression|PrivateIdentifier|Super)$/.test(node.type)) return this.within(node);
    return this.#reported({ node, declares }, this.#operation(node));
  };

  #operation(node: AnyNode): string {
    if (node.type === 'CallExpression') return this.#call(node);
    // Reporting a link of an optional chain would end the chain there.
    if (node.type === 'ChainExpression' && node.expression.type === 'CallExpression') {
      const call = node.expression;
      const ofChild = (child: AnyNode): string =>
        child === call.callee ? this.within(child) : this.#argument(call, child);
      return rewrite(this.code.source, call, ofChild);
    }
    // These two take a name or a place, not a value.
    const isSpecial =
      node.type === 'UnaryExpression' &&
      (node.operator === 'delete' || (node.operator === 'typeof' && node.argument.type === 'Identifier'));
    if (isSpecial || !OPERATIONS.test(node.type)) return this.within(node);
    const name = node.type === 'MemberExpression' && !node.computed ? node.property : undefined;
    return rewrite(this.code.source, node, (child) => (child === name ? this.within(child) : this.#expression(child)));
  }

  #argument({ callee, arguments: [first] }: CallExpression, argument: AnyNode): string {
    const text = this.#expression(argument);
    const name =
      callee.type === 'MemberExpression' && !callee.computed && 'name' in callee.property && callee.property.name;
    const isTest = argument === first && argument.type !== 'SpreadElement' && (name === 'every' || name === 'some');
    return isTest ? `${LISTENER}.test('${name}', ${text})` : text;
  }

  #call(node: CallExpression): string {
    const { callee } = node;
    if (callee.type === 'Super' || callee.type === 'ChainExpression') return this.within(node);
    const args = (): string => node.arguments.map((argument) => this.#argument(node, argument)).join(', ');
    if (callee.type !== 'MemberExpression') return `${LISTENER}.callee((${this.within(callee)}))(${args()})`;
    const { object, property, computed } = callee;
    if (object.type === 'Super' || property.type === 'PrivateIdentifier') return this.within(node);
    const key = computed ? this.#expression(property) : JSON.stringify(this.within(property));
    return `${LISTENER}.method(${this.#expression(object)}, ${key})(${args()})`;
  }
}

/** The text of the rewritten function. It names each site by its index in `sites`, to which they are added. */
export function instrument(node: AnyNode, code: Code, sites: Site[]): string {
  return new Instrumenter(code, sites).within(node);
}
