// A model's file may carry the name of an export, as in `machines.ts#door`.

const WITH_EXPORT = /^(.*\.[cm]?[jt]sx?)#([\p{ID_Continue}$]+)$/isu;

export function splitExport(model: string): { file: string; name?: string } {
  const [, file = model, name] = WITH_EXPORT.exec(model) ?? [];
  return { file, name };
}

export const withExport = (file: string, name: string | undefined): string =>
  name === undefined ? file : `${file}#${name}`;

/** Changes the path, and keeps the name of the export. */
export function mapFile(model: string, change: (file: string) => string): string {
  const { file, name } = splitExport(model);
  return withExport(change(file), name);
}
