// The entry of a thread of a cluster's worker.
import { jobServices } from '../cluster/services.js';
import { loadModel, loadPlugins } from '../load/load.js';
import { compile } from '../model/program.js';
import { serve } from '../search/threads/channel.js';

serve(
  jobServices(async ({ model, plugins, params }) =>
    compile(await loadModel(model), params, await loadPlugins(plugins)),
  ),
);
