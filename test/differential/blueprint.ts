// A generated model is kept as pieces of source text, so that a failing one can be shrunk and printed.
import * as everypath from 'everypath';
import * as I from 'immutable';
import type { Exploration } from '../oracle/graph.js';
import { explore } from '../oracle/search.js';

export interface Blueprint {
  /** Each declares one constant, function or class. */
  declarations: string[];
  /** Each initial state, as its fields. */
  states: string[][];
  /** Statements that finish each initial state `s`. */
  setup?: string[];
  /** If given, `s.own` has this many symmetric members, and each action is there once for each member `i`. */
  members?: number;
  actions: { name: string; process: string; fair?: string; when: string[]; run: string[] }[];
  properties: string[];
  classes: { name: string; state: string; callbacks: { header: string; body: string[] }[] }[];
}

/** Source without any of these cannot depend on the order of keys or members. */
export const MAY_OBSERVE_ORDER =
  /\.\.\.|\b(keys|values|entries|forEach|assign|stringify|from|freeze|seal|isFrozen|structuredClone|ownKeys)\(|for \(|const \[|(Set|Map|choose)\((?!\[|\))|\bI\./;

/** These work where no draft sees it, so their order is always kept: a subclass of a built-in, an error, a symbol key. */
const HIDES_OBSERVATION = /extends (Map|Array|Error)|Error\(|\[Red\]/;

const block = (statements: string[], indent: string) => statements.map((line) => `${indent}${line}\n`).join('');

function preludeOf({ declarations, classes, setup = [] }: Blueprint): string {
  const invariants = classes.map(({ name, state, callbacks }) => {
    const methods = callbacks.map(({ header, body }) => `  ${header} {\n${block(body, '    ')}  }\n`);
    return `class ${name} extends Invariant {\n  state = ${state};\n${methods.join('')}}`;
  });
  const start = setup.length > 0 ? [`function start(s) {\n${block(setup, '  ')}  return s;\n}`] : [];
  return block([...declarations, ...invariants, ...start], '');
}

function definitionOf({ members, setup = [], ...blueprint }: Blueprint): string {
  const everyone = JSON.stringify(Array.from({ length: members ?? 0 }, (_, i) => i));
  // An object that only the initial state mentions is no constant, as the model's code cannot reach it by a variable.
  const unused = blueprint.declarations
    .flatMap((line) => /^const (\w+) = (\{|Object)/.exec(line)?.[1] ?? [])
    .filter((name) => !blueprint.actions.some(({ run }) => run.join().includes(name)));
  const actions = blueprint.actions.map(({ name, process, fair, when, run: statements }, index) => {
    const run = index === 0 && unused.length > 0 ? [`void [${unused}];`, ...statements] : statements;
    const fields = [
      `name: '${name}'${members ? ' + i' : ''}`,
      `process: '${process}'`,
      fair && `fair: '${fair}'`,
      when.length > 0 && `when: (s) => ${when.join(' && ')}`,
      `run: (s, step) => {\n${block(run, '      ')}    }`,
    ];
    const action = `{ ${fields.filter(Boolean).join(', ')} }`;
    return members ? `    ${everyone}.map((i) => (${action})),` : `    ${action},`;
  });
  const states = blueprint.states
    .map((fields) => `{ ${fields.join(', ')} }`)
    .map((state) => (setup.length > 0 ? `start(${state})` : state));
  const invariants = [...blueprint.properties, ...blueprint.classes.map(({ name }) => `new ${name}()`)];
  return [
    'defineModel({}, () => ({',
    states.length === 1 ? `  state: ${states[0]},` : `  states: [${states.join(', ')}],`,
    ...(members ? ["  symmetry: [['own']],"] : []),
    '  actions: [',
    ...actions,
    '  ],',
    `  invariants: [${invariants.join(',\n    ')}],`,
    '}))',
  ].join('\n');
}

/** The body of a function that returns the model. */
export const render = (blueprint: Blueprint): string => `${preludeOf(blueprint)}return ${definitionOf(blueprint)};`;

const { always, alwaysEventually, Bag, defineModel, eventually, Invariant, leadsTo, noDeadlock } = everypath;
const { sometimes, ValueMap, ValueSet, Violation, value } = everypath;
const PROPERTIES = { always, alwaysEventually, eventually, leadsTo, noDeadlock, sometimes };
const EXPORTS = { ...PROPERTIES, defineModel, Invariant, Violation, Bag, ValueMap, ValueSet, value };

/** A model's file, given the body of a function that returns it. */
export const moduleOf = (body: string): string => `import * as I from 'immutable';
import { ${Object.keys(EXPORTS).join(', ')} } from 'everypath';
export default (() => {\n${body}\n})();\n`;

/** Gives a function that evaluates the whole source anew at each call. */
export function evaluator(blueprint: Blueprint) {
  const names = blueprint.declarations.map((line) => line.split(/\W+/)[1]);
  const body = `${preludeOf(blueprint)}return { constants: { ${names} }, model: ${definitionOf(blueprint)} };`;
  const evaluate = new Function('I', ...Object.keys(EXPORTS), `'use strict';\n${body}`);
  return evaluate.bind(undefined, I, ...Object.values(EXPORTS));
}

export const build = (blueprint: Blueprint) => evaluator(blueprint)().model;

/** What JavaScript makes of a blueprint. */
export function graphOf(blueprint: Blueprint, maxStates = Infinity): Exploration {
  const evaluate = evaluator(blueprint);
  const afresh = () => {
    const { model, constants } = evaluate();
    return { ...model.build({}), constants };
  };
  const source = render(blueprint);
  const ignoresOrder = !MAY_OBSERVE_ORDER.test(source) && !HIDES_OBSERVATION.test(source);
  return { ...explore({ build: afresh }, { maxStates }), ignoresOrder };
}

function withFuel(blueprint: Blueprint, fuel: number): Blueprint {
  return {
    ...blueprint,
    states: blueprint.states.map((fields) => [...fields, `fuel: ${fuel}`]),
    actions: blueprint.actions.map((action) => ({
      ...action,
      when: [...action.when, 's.fuel > 0'],
      run: ['s.fuel--;', ...action.run],
    })),
  };
}

export type Program = { blueprint: Blueprint; graph: Exploration };

/** The model with its whole graph. If that has more than `maxStates`, it gets a budget of steps that keeps it to them. */
export function bounded(unbounded: Blueprint, maxStates: number): Program {
  for (let blueprint = unbounded; ; ) {
    const graph = graphOf(blueprint, maxStates);
    if (graph.complete) return { blueprint, graph };
    blueprint = withFuel(unbounded, graph.nodes[graph.nodes.length - 1].depth - 1);
  }
}

/** Removes one piece after another for as long as the model `stillFails`. */
export async function shrink(failing: Blueprint, stillFails: (smaller: Blueprint) => Promise<boolean>) {
  const blueprint = structuredClone(failing);
  const lists: unknown[][] = [
    blueprint.actions,
    blueprint.classes,
    blueprint.properties,
    blueprint.states,
    ...blueprint.actions.flatMap(({ when, run }) => [run, when]),
    ...blueprint.classes.flatMap(({ callbacks }) => [callbacks, ...callbacks.map(({ body }) => body)]),
    blueprint.setup ?? [],
    ...blueprint.states,
    blueprint.declarations,
  ];
  for (const list of [...lists, ...lists]) {
    for (let index = list.length - 1; index >= 0; index--) {
      const [piece] = list.splice(index, 1);
      if (!(await stillFails(blueprint))) list.splice(index, 0, piece);
    }
  }
  return blueprint;
}
