import type { Command } from '../command.js';

/** Only the command that runs is loaded, which keeps start-up short. */
export const COMMANDS: [usage: string, summary: string, load: () => Promise<Command>][] = [
  ['check <model>', 'Search every state of a model', () => import('./check.js')],
  ['simulate <model>', 'Take random walks through a model', () => import('./simulate.js')],
  ['mutate <model>', 'Show that each known break is caught', () => import('./mutate.js')],
  ['conform <model>', 'Test the real system on paths that cover the model', () => import('./conform.js')],
  ['validate <model> <log>', 'Say whether the model explains what a real system logged', () => import('./validate.js')],
  ['scenarios <model>', 'Write paths of a model as scenarios for the suite', () => import('./scenarios.js')],
  ['replay <trace>', 'Run a saved trace, on the model or on the real system', () => import('./replay.js')],
  ['explore <model>', 'Click through the states of a model in the browser', () => import('./explore.js')],
  ['graph <model>', 'Draw the transition graph', () => import('./graph.js')],
  ['endpoint', 'Try the endpoint server on a host of your own', () => import('./endpoint.js')],
  ['worker', 'Do the jobs of a cluster', () => import('./worker.js')],
  ['ruleset <before> <after...>', 'Say what a change of nftables rules does to traffic', () => import('./ruleset.js')],
  ['suite <run> [suite]', 'Run scenarios as real traffic through a router', () => import('./suite.js')],
  ['doctor', 'Say what this machine can run, and what to install', () => import('./doctor.js')],
];
