// Rewrites `#names` as calls of private-members.ts. Nothing changes its line. A class's scope is in a variable, here p:
//   #x = 1;    [p.fieldsKey] = p.addField(this, "x", 1);        a.#x      p.on(a).at("x").value
//   #f() {}    [p.methodKey("f")]() {}                          a.#f()    p.on(a).at("f").callee()
import { createRequire } from 'node:module';
import type * as Ast from 'acorn';
import type MagicString from 'magic-string';
import { type Declaration, SCOPE_KEY } from '../private-members.js';

/** The libraries are loaded by the first file that needs them. */
const require = createRequire(import.meta.url);
const MAY_USE_PRIVATE = /(\.|\*\/)\s*#[\p{ID_Start}$_\\]|#[\p{ID_Continue}$]+\s+in\b/u;

type Node = Ast.AnyNode;
type Link = Ast.MemberExpression | Ast.CallExpression;
type ClassNode = Ast.ClassDeclaration | Ast.AnonymousClassDeclaration | Ast.ClassExpression;
type ClassMember = Ast.MethodDefinition | Ast.PropertyDefinition;

interface Scope {
  variable: string;
  names: Set<string>;
  outer: Scope | undefined;
}

const quote = JSON.stringify;
const isLink = (node: Node): node is Link => node.type === 'MemberExpression' || node.type === 'CallExpression';
const before = (link: Link): Node => (link.type === 'MemberExpression' ? link.object : link.callee);
const isPrivateAccess = (node: Node): node is Ast.MemberExpression & { property: Ast.PrivateIdentifier } =>
  node.type === 'MemberExpression' && node.property.type === 'PrivateIdentifier';
const isInChain = (node: Node): boolean => isLink(node) && (node.optional || isInChain(before(node)));

function unwrapped(node: Node): Node {
  const isWrapper = node.type === 'ParenthesizedExpression' || node.type === 'ChainExpression';
  return isWrapper ? unwrapped(node.expression) : node;
}

const childrenOf = (node: Node): Node[] =>
  Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === 'string');

function nameOf(key: Node): string | undefined {
  if (key.type === 'Literal') return String(key.value);
  if (key.type === 'PrivateIdentifier') return `#${key.name}`;
  return key.type === 'Identifier' ? key.name : undefined;
}

/** The name that an anonymous class gets from where it stands. */
function inferredName(parent: Node): string | undefined {
  if (parent.type === 'VariableDeclarator') return nameOf(parent.id);
  if (parent.type === 'AssignmentExpression' || parent.type === 'AssignmentPattern') return nameOf(parent.left);
  if (parent.type === 'Property' || parent.type === 'PropertyDefinition') {
    return parent.computed ? undefined : nameOf(parent.key);
  }
  return parent.type === 'ExportDefaultDeclaration' ? 'default' : undefined;
}

class Lowering {
  #classCount = 0;
  readonly #callees = new Set<Node>();
  /** Accesses in an optional chain that must tell a later one when the chain has stopped. */
  readonly #followed = new Set<Node>();
  /** The scope whose fields are complete after `super()`. */
  #constructing: Scope | undefined;

  constructor(readonly text: MagicString) {}

  /** Outer nodes come first, so that what is wrapped later lies further in. */
  visit(node: Node, parent: Node, scope: Scope | undefined): void {
    if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') {
      this.#class(node, parent, scope);
      return;
    }
    if (scope) this.#expression(node, scope);
    const holder = node.type === 'ParenthesizedExpression' ? parent : node;
    for (const child of childrenOf(node)) this.visit(child, holder, scope);
  }

  #wrap(node: Node, opening: string, closing: string): void {
    this.text.appendRight(node.start, ` ${opening}`).prependLeft(node.end, closing);
  }

  #expression(node: Node, scope: Scope): void {
    if (node.type === 'CallExpression') {
      this.#callees.add(unwrapped(node.callee));
      const constructing = node.callee.type === 'Super' && this.#constructing;
      if (constructing) this.#wrap(node, `${constructing.variable}.hideFields(`, ')');
    } else if (node.type === 'TaggedTemplateExpression') this.#callees.add(unwrapped(node.tag));
    else if (node.type === 'NewExpression' && node.callee.type !== 'Identifier') this.#wrap(node.callee, '(', ')');
    else if (node.type === 'BinaryExpression' && node.left.type === 'PrivateIdentifier') {
      const { name } = node.left;
      const lineBreaks = this.text.original.slice(node.start, node.right.start).replace(/[^\n]/g, '');
      this.text.update(node.start, node.right.start, ` ${variableOf(name, scope)}.has(${quote(name)}, ${lineBreaks}`);
      this.text.prependLeft(node.end, ')');
    } else if (isPrivateAccess(node)) {
      const { name, start, end } = node.property;
      this.#reference(node, variableOf(name, scope), `at(${quote(name)})`);
      this.text.update(start, end, this.#callees.has(node) ? 'callee' : 'value');
    }
  }

  /** Turns the object of an access into a `Reference`, and applies `selector` to that. */
  #reference(access: Ast.MemberExpression, variable: string, selector: string): void {
    if (!isInChain(access)) {
      this.#wrap(access.object, `${variable}.on(`, `).${selector}`);
      return;
    }
    this.#wrap(access.object, `${variable}.onChain(`, `, ${this.#followed.has(access)})?.${selector}`);
    let link: Link = access;
    while (!link.optional && (link === access || !isPrivateAccess(link))) link = before(link) as Link;
    if (link !== access && isPrivateAccess(link)) {
      this.#followed.add(link);
      return;
    }
    const tested = before(link);
    this.#wrap(tested, `${variable}.optional(`, ')');
    const method = unwrapped(tested);
    if (link.type === 'CallExpression' && method.type === 'MemberExpression' && !isPrivateAccess(method)) {
      this.#keepReceiver(method, variable);
    }
  }

  /** In `a.f?.().#x`, wrapping `a.f` would lose the `this` of the call. */
  #keepReceiver(method: Ast.MemberExpression, variable: string): void {
    const { object, property, computed, end } = method;
    if (object.type === 'Super') {
      this.text.prependLeft(end, '?.bind(this)');
      return;
    }
    this.#reference(method, variable, 'method(');
    const lineBreaks = this.text.original.slice(object.end, property.start).replace(/[^\n]/g, '');
    this.text.update(object.end, property.start, `${lineBreaks}(`);
    if (computed) this.text.update(end - 1, end, '))');
    else this.text.update(property.start, end, `${quote(nameOf(property))}))`);
  }

  #class(node: ClassNode, parent: Node, outer: Scope | undefined): void {
    const members = node.body.body.filter(
      (member): member is ClassMember & { key: Ast.PrivateIdentifier } =>
        member.type !== 'StaticBlock' && member.key.type === 'PrivateIdentifier',
    );
    const names = new Set(members.map(({ key }) => key.name));
    const own = names.size > 0 ? { variable: `_private$${++this.#classCount}`, names, outer } : undefined;
    const hasInstanceNames = members.some((member) => !member.static);
    if (own) {
      const declarations = members.map(
        (member): Declaration => [
          member.key.name,
          member.type === 'MethodDefinition' ? 'method' : 'field',
          member.static,
        ],
      );
      this.#declareScope(node, parent, own.variable, declarations);
      for (const member of members) this.#member(member, member.key, own.variable);
      if (hasInstanceNames) this.#finishConstruction(node, own.variable);
    }
    if (node.superClass) this.visit(node.superClass, node, outer);
    const constructing = this.#constructing;
    for (const member of node.body.body) {
      const isConstructor = member.type === 'MethodDefinition' && member.kind === 'constructor';
      this.#constructing = isConstructor ? (hasInstanceNames ? own : undefined) : constructing;
      this.visit(member, node, own ?? outer);
    }
    this.#constructing = constructing;
  }

  /** Each evaluation of a class has names of its own, and so a variable of its own. */
  #declareScope(node: ClassNode, parent: Node, variable: string, declarations: Declaration[]): void {
    const scope = `new globalThis[Symbol.for(${quote(SCOPE_KEY)})](${quote(declarations)})`;
    if (node.type === 'ClassExpression') this.#wrap(node, `(((${variable}) => `, `)(${scope}))`);
    else
      this.text.appendRight(
        parent.type.startsWith('Export') ? parent.start : node.start,
        `const ${variable} = ${scope}; `,
      );
    let opening = ` static { ${variable}.bind(this, ${quote(inferredName(parent))}); }`;
    if (declarations.some(([, kind, isStatic]) => kind === 'method' && !isStatic)) {
      opening += ` [${variable}.fieldsKey] = ${variable}.addMethods(this);`;
    }
    this.text.appendLeft(node.body.start + 1, opening);
  }

  #member(member: ClassMember, key: Ast.PrivateIdentifier, variable: string): void {
    const { text } = this;
    // The field before may have no semicolon.
    text.appendLeft(member.start, ';');
    if (member.type === 'MethodDefinition') {
      text.update(key.start, key.end, `[${variable}.methodKey(${quote(key.name)})]`);
      return;
    }
    const { value } = member;
    const add = `${variable}.addField(this, ${quote(key.name)}, `;
    const [opening, closing] = member.static ? [`{ ${add}`, '); }'] : [`[${variable}.fieldsKey] = ${add}`, ');'];
    if (!value) {
      text.update(key.start, key.end, `${opening}undefined${closing}`);
      return;
    }
    const lineBreaks = text.original.slice(key.end, value.start).replace(/[^\n]/g, '');
    text.update(key.start, value.start, opening + lineBreaks).prependLeft(value.end, closing);
    const name = quote(nameOf(key));
    if (/Function|Class/.test(unwrapped(value).type)) this.#wrap(value, `{ ${name}: `, ` }[${name}]`);
  }

  #finishConstruction(node: ClassNode, variable: string): void {
    const written = node.body.body.find(
      (member): member is Ast.MethodDefinition => member.type === 'MethodDefinition' && member.kind === 'constructor',
    );
    const hide = `${variable}.hideFields(this);`;
    if (!written) {
      const start = node.superClass ? 'constructor(...args) { super(...args);' : 'constructor() {';
      this.text.appendLeft(node.body.start + 1, ` ${start} ${hide} }`);
    } else if (!node.superClass) this.text.appendLeft(written.value.body.start + 1, ` ${hide}`);
  }
}

const variableOf = (name: string, scope: Scope): string =>
  scope.names.has(name) ? scope.variable : variableOf(name, scope.outer as Scope);

/** The edited text, or nothing if there is nothing to edit. Code that does not parse is left for Node to judge. */
export function lowerPrivate(code: string, sourceType: 'module' | 'commonjs'): MagicString | undefined {
  if (!MAY_USE_PRIVATE.test(code)) return undefined;
  const { parse }: typeof Ast = require('acorn');
  let program: Ast.Program;
  try {
    program = parse(code, { ecmaVersion: 'latest', sourceType, preserveParens: true });
  } catch {
    return undefined;
  }
  const Text: typeof MagicString = require('magic-string');
  const text = new Text(code);
  new Lowering(text).visit(program, program, undefined);
  return text.hasChanged() ? text : undefined;
}
