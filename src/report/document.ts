import { readFileSync } from 'node:fs';
import { Markup, markup } from './markup.js';

/** This file runs from dist/src/report, and the style sheets ship as they are written. */
const STYLES = new URL('../../../src/report/styles/', import.meta.url);

const LOGO_SHAPES =
  '<path d="M5 12 12 5l7 7-7 7z" fill="none" stroke="#6672e8" stroke-width="1.8"/><g fill="#6672e8">' +
  '<circle cx="4" cy="12" r="3"/><circle cx="12" cy="4" r="3"/><circle cx="12" cy="20" r="3"/></g>' +
  '<circle cx="20" cy="12" r="3" fill="#e5484d"/>';
export const LOGO = new Markup(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">${LOGO_SHAPES}</svg>`,
);

/** A whole page that needs nothing from outside. `allowed` adds to what its content security policy permits. */
export function htmlDocument(title: string, sheets: readonly string[], body: Markup, allowed = ''): string {
  const style = ['base', 'coverage', 'sequence', 'messages', ...sheets].map((name) =>
    readFileSync(new URL(`${name}.css`, STYLES), 'utf8'),
  );
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; img-src data:; ${allowed}`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO.text)}">
<style>${new Markup(style.join(''))}</style>
</head>
<body>${body}</body>
</html>
`.text;
}
