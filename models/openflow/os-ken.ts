// An os-ken application, unmodified. `--param file=PATH` checks another, such as os-ken's own simple_switch_13.py.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { defineModel } from 'everypath';
import {
  line,
  type NetworkOptions,
  NoLoop,
  network,
  osKen,
  pinger,
  replier,
  ring,
  StrictDirectPaths,
} from 'everypath/openflow';

const SHIPPED = join(
  createRequire(import.meta.url).resolve('everypath/package.json'),
  '../models/openflow/os-ken-switch.py',
);
const defaults = { file: '', pings: 2, move: false, triangle: false, direct: false };

export const options = ({ file, pings, move, triangle, direct }: typeof defaults): NetworkOptions => ({
  application: osKen(file || SHIPPED),
  topology: triangle ? ring(['A'], ['B'], []) : line(['A'], ['B']),
  hosts: [pinger('A', { to: 'B', pings }), replier('B', { movesTo: move ? 's2' : undefined })],
  invariants: [new NoLoop(), direct ? new StrictDirectPaths() : []],
  mutants: {
    'I: a stale rule after a move': { params: { move: true }, fires: ['NoDrop'] },
    'II: no rule for the way back': { params: { direct: true }, fires: ['StrictDirectPaths'] },
    'III: floods circulate': { params: { triangle: true, pings: 1 }, fires: ['NoLoop'], maxDepth: 16 },
  },
});

export default defineModel(defaults, (params) => network(options(params)));
