// The entry of a thread of a cluster's worker.

import { workerData } from 'node:worker_threads';
import { loadModel, loadPlugins } from '../../../load/load.js';
import { compile } from '../../../model/program.js';
import { serve } from '../../threads/channel.js';
import { jobServices } from './services.js';
import { leaveTrail } from './trail.js';

if (workerData) leaveTrail(workerData);
serve(
  jobServices(async ({ model, plugins, params }) =>
    compile(await loadModel(model), params, await loadPlugins(plugins)),
  ),
);
