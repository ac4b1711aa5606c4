import { loadModel, loadPlugins } from '../load/load.js';
import { locate } from '../trace/file.js';
import { restoreParams } from '../trace/saved-params.js';
import type { Subject } from './messages.js';

/** In a child process: loads the subject that the server gave it, and ends the process when the server has gone. */
export async function loadChildSubject(subject: Subject) {
  process.on('disconnect', () => process.exit());
  const { trace } = subject;
  const saved = trace === undefined ? undefined : (await import('../trace/read.js')).readTraceFile(trace);
  const linked = trace && saved ? (saved.plugins ?? []).map((link) => locate(trace, saved, link)) : [];
  const plugins = [...linked, ...subject.plugins];
  const model = await loadModel(subject.model);
  const params = { ...restoreParams(saved?.params ?? {}, model.defaults).params, ...subject.params };
  return { model, params, plugins, invariants: await loadPlugins(plugins), saved };
}
