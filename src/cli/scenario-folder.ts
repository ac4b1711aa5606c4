import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MODEL_TAG, type ScenarioFile } from '../router-suite/path-scenario.js';
import { messageOf, UserError } from '../support/errors.js';
import { makeFolder } from '../support/folders.js';
import { writeWhole } from '../support/write.js';

interface Written {
  tags?: string[];
  parameters?: { model?: string };
}

function tagsIfWrittenFrom(model: string, file: string): string[] | undefined {
  try {
    const { tags, parameters }: Written = JSON.parse(readFileSync(file, 'utf8'));
    return tags?.includes(MODEL_TAG) && parameters?.model === model ? tags : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Writes scenarios where `suite run --root` finds them, and returns their paths. New covering paths replace all the
 * model's earlier ones. A violation's scenario is a regression test, so it stays until one of the same name comes.
 */
export function writeScenarios(root: string, model: string, scenarios: ScenarioFile[], covers: boolean): string[] {
  const folder = join(root, 'scenarios', 'model');
  const files = scenarios.map(({ id }) => join(folder, `${id}.json`));
  try {
    makeFolder(resolve(folder));
    const earlier = readdirSync(folder).map((name) => join(folder, name));
    const foreign = earlier.find((file) => files.includes(file) && !tagsIfWrittenFrom(model, file));
    if (foreign) throw new Error(`${foreign} was not written from this model; move it away`);
    for (const [index, file] of files.entries()) writeWhole(file, scenarios[index].text);
    const stale = covers ? earlier.filter((file) => !files.includes(file) && /-path-\d+\.json$/.test(file)) : [];
    for (const file of stale) if (tagsIfWrittenFrom(model, file)?.includes('cover')) rmSync(file);
  } catch (error) {
    throw new UserError(`cannot write scenarios to ${folder}: ${messageOf(error)}`);
  }
  return files;
}
