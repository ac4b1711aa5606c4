import type { AnyNode } from 'acorn';

/** The text of one function, placed so that the offsets of its nodes fit. */
export interface Code {
  source: string;
  /** The variables through which a test runner's transform reaches what the file imports. */
  namespaces: ReadonlySet<string>;
  globals: ReadonlySet<string>;
}

export const isFunction = (node: AnyNode): boolean => node.type.includes('Function');

export function childrenOf(node: AnyNode): AnyNode[] {
  const parts: AnyNode[] = Object.values(node).flat();
  return parts
    .filter((part) => typeof part?.type === 'string')
    .sort((left, right) => left.start - right.start || right.end - left.end);
}

/** The text of a node, with other text for each child and for what lies between them. */
export function rewrite(
  source: string,
  node: AnyNode,
  ofChild: (child: AnyNode) => string,
  ofGap: (text: string) => string = (text) => text,
): string {
  let [text, at] = ['', node.start];
  for (const child of childrenOf(node)) {
    // The key and the value of `{ a }` are the same text.
    if (child.start < at) continue;
    text += ofGap(source.slice(at, child.start)) + ofChild(child);
    at = child.end;
  }
  return text + ofGap(source.slice(at, node.end));
}

/** Transforms write a call of the import `f` as `(0, module.f)()`. */
function importIn(node: AnyNode, { namespaces }: Code): AnyNode | undefined {
  const inner = node.type === 'SequenceExpression' ? node.expressions.at(-1) : node;
  if (inner?.type !== 'MemberExpression' || inner.computed || inner.object.type !== 'Identifier') return undefined;
  return namespaces.has(inner.object.name) ? inner.property : undefined;
}

const oneLine = (gap: string): string =>
  gap
    .replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, '')
    .replace(/(?<=[([])\s*\n\s*|\s*\n\s*(?=[.)\]]|\?\.)/g, '')
    .replace(/\s+/g, ' ');

/** A node on one line, without what transforms have added. `elides` leaves out the functions inside it. */
export function wordsOf(node: AnyNode, code: Code, elides: boolean): string {
  const { source } = code;
  const ofChild = (child: AnyNode): string => (elides && isFunction(child) ? '…' : wordsOf(child, code, elides));
  const text = source.slice(node.start, node.end);
  if (node.type === 'Literal' || node.type === 'TemplateElement') return text;
  if (text === 'void 0') return 'undefined';
  const imported = importIn(node, code);
  if (imported) return ofChild(imported);
  if (node.type === 'CallExpression' && importIn(node.callee, code)) {
    return `${ofChild(node.callee)}(${node.arguments.map(ofChild).join(', ')})`;
  }
  return rewrite(source, node, ofChild, oneLine);
}
