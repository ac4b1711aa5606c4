import { htmlDocument, LOGO } from '../../report/document.js';
import { type Content, type Markup, markup } from '../../report/markup.js';

/** In characters, for a condition or a list of fields. */
export const LONGEST_TYPED = 1000;

const TITLES = {
  moves: 'Next',
  state: 'State',
  graph: 'Graph',
  trace: 'Path',
  progress: 'Search',
  checks: 'Invariants',
  coverage: 'Coverage',
};

/** Each panel's list is one stop for Tab. */
function panel(id: keyof typeof TITLES, tools?: Content, content?: Markup): Markup {
  const title = TITLES[id];
  const enlarge = markup`<button class="enlarge" aria-label="Enlarge ${title}" title="Enlarge" aria-pressed="false">↕</button>`;
  return markup`<section class="panel" id="${id}-panel" aria-labelledby="${id}-title">
    <div class="bar"><h2 id="${id}-title">${title}</h2>${tools}${['state', 'graph', 'trace'].includes(id) && enlarge}</div>
    <div id="${id}" class="scroll list" role="group" aria-labelledby="${id}-title">${content}</div></section>`;
}

const field = (id: string, label: string, hint: string, more?: Markup): Markup =>
  markup`<input id="${id}" aria-label="${label}" placeholder="${hint}" maxlength="${LONGEST_TYPED}" ${more}
    autocomplete="off" autocapitalize="off" spellcheck="false">`;

const GRAPH_TOOLS = markup`
  <div id="modes" class="list" role="group" aria-label="What the graph shows">
    <button data-mode="nearby" data-key="nearby">Nearby</button><button data-mode="groups" data-key="groups">Groups</button
    ><button data-mode="chart" data-key="chart" hidden>Statechart</button>
  </div>
  ${field('pins', 'Fields that cards show', 'Fields on cards', markup`list="fields" data-in="nearby"`)}
  ${field('groupBy', 'Fields to group states by', 'Fields to group by', markup`list="fields" data-in="groups" hidden`)}
  <button data-zoom="-1" aria-label="Zoom out" title="Zoom out (-)" aria-keyshortcuts="-" tabindex="-1">−</button>
  <button data-zoom="1" aria-label="Zoom in" title="Zoom in (+)" aria-keyshortcuts="+" tabindex="-1">+</button>`;

const GRAPH = markup`<div id="mistakes"></div><div id="nearby" data-in="nearby"></div>
  <div id="groups" data-in="groups" hidden></div><div id="chart" data-in="chart" hidden></div>`;

const BODY = markup`
<nav id="skip" aria-label="Skip to a panel">
  ${Object.entries(TITLES).map(([id, title]) => markup`<a href="#${id}">Skip to ${title}</a>`)}
</nav>
<header>
  ${LOGO}<h1 id="subject">everypath</h1><span id="verdict" role="status"></span>
  <form id="find" role="search">
    ${field('condition', 'A condition on the state', 'A condition, as n > 1')}
    <button title="Go to the nearest state where it holds (/)">Find</button><p id="answer" class="notice" role="status" hidden></p>
  </form>
  <button data-save="trace">Save trace</button>
  <button data-save="scenario">Save scenario</button>
  <button id="theme" aria-label="Switch between light and dark" title="Light or dark">◐</button>
</header>
<aside id="messages" aria-label="Messages">
  <p id="trouble" class="notice bad" role="alert" hidden></p>
  <div id="notice" role="alert"></div>
  <noscript><p class="notice bad">The explorer needs JavaScript.</p></noscript>
  <p id="waiting" class="notice warn" role="status" hidden><span></span> <button id="stop">Stop</button></p>
</aside>
<main id="workspace">
  <div class="column">
    ${panel('moves', markup`<nav id="navigation" class="list" aria-label="Along the path"></nav>`)}
    ${panel('state', markup`<button id="compare" aria-keyshortcuts="c" title="Mark this state, to compare others with (c)">Compare</button>`)}
  </div>
  <div class="column">
    ${panel('graph', GRAPH_TOOLS, GRAPH)}
    ${panel('trace', markup`<p id="showing"></p>`)}
  </div>
  <div class="column findings">${panel('progress')}${panel('checks')}${panel('coverage')}</div>
</main>
<datalist id="fields"></datalist>
<svg id="markers" aria-hidden="true"><marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7"
  markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 4 0 8z" fill="context-stroke"/></marker></svg>
<script type="module" src="/browser/main.js"></script>`;

export const pageText = (): string =>
  htmlDocument('everypath', ['workspace', 'explorer', 'state', 'graph'], BODY, "script-src 'self'; connect-src 'self'");
