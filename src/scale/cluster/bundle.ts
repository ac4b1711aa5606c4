import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import type { Params } from '../../model/spec.js';
import { messageOf, UserError } from '../../support/errors.js';
import type { Identity } from '../identity.js';
import type { Bundle } from './protocol.js';

/** A model's entry files, and what to load them with. */
export interface Subject {
  model: string;
  plugins: string[];
  params?: Params;
}

function isInside(folder: string, file: string): boolean {
  const path = relative(folder, file);
  return path !== '' && path.split(sep)[0] !== '..' && !isAbsolute(path);
}

/** `sources` has the text of every file, by absolute path. */
export function bundleOf(subject: Subject, sources: Map<string, string>, identity: Identity): Bundle {
  let root = dirname(subject.model);
  for (const file of sources.keys()) while (!isInside(root, file) && root !== dirname(root)) root = dirname(root);
  const within = (file: string): string => relative(root, file).replaceAll(sep, '/');
  let params: string;
  try {
    params = serialize(subject.params).toString('base64');
  } catch (error) {
    throw new UserError(`the parameters cannot be sent to a cluster: ${messageOf(error)}`);
  }
  const files = [...sources].map(([file, text]): [string, string] => [within(file), text]);
  return { root, files, model: within(subject.model), plugins: subject.plugins.map(within), params, identity };
}

export const newFolder = (): string => realpathSync(mkdtempSync(join(tmpdir(), 'everypath-model-')));

const filesIn = (folder: string): string => join(folder, 'files');

/** Writes the files into an empty folder. Packages come from the working directory's node_modules. */
export function unbundle({ files, model, plugins, params }: Bundle, folder: string): Subject {
  const placed = (path: string): string => {
    const file = resolve(filesIn(folder), path);
    if (!isInside(filesIn(folder), file)) throw new UserError(`the model's file ${path} lies outside its folder`);
    return file;
  };
  for (const [path, text] of files) {
    mkdirSync(dirname(placed(path)), { recursive: true });
    writeFileSync(placed(path), text);
  }
  if (existsSync('node_modules')) symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  return { model: placed(model), plugins: plugins.map(placed), params: deserialize(Buffer.from(params, 'base64')) };
}

/** Makes a message or a stack name the user's own files, and not their copies. */
export function withOwnPaths(text: string, { root }: Bundle, folder: string): string {
  const copies = filesIn(folder);
  return text.replaceAll(pathToFileURL(copies).href, () => pathToFileURL(root).href).replaceAll(copies, () => root);
}
