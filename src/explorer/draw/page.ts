import { htmlDocument, LOGO } from '../../report/document.js';
import { markup } from '../../report/markup.js';

const BODY = markup`
<header>
  ${LOGO}<div id="subject"></div>
  <button data-save="trace">Save trace</button>
  <button data-save="scenario">Save scenario</button>
  <button id="theme" aria-label="Switch between light and dark" title="Light or dark">◐</button>
</header>
<p id="trouble" class="notice bad" role="alert" hidden></p>
<div id="notice" role="alert"></div>
<noscript><p class="notice bad">The explorer needs JavaScript.</p></noscript>
<main id="workspace">
  <div class="column">
    <section class="panel">
      <div class="bar"><h2>Next</h2><nav id="navigation" aria-label="Along the path"></nav></div>
      <div id="moves" class="scroll"></div>
    </section>
    <section class="panel">
      <div class="bar"><h2>State</h2></div>
      <div id="state" class="scroll"></div>
    </section>
  </div>
  <div class="column">
    <section class="panel">
      <div class="bar">
        <h2>Graph</h2>
        <ul class="legend"><li class="current">current</li><li class="bad">violating</li><li class="terminal">terminal</li></ul>
        <button data-zoom="-1" aria-label="Zoom out" aria-keyshortcuts="-">−</button>
        <button data-zoom="1" aria-label="Zoom in" aria-keyshortcuts="+">+</button>
      </div>
      <div id="graph" class="scroll"></div>
    </section>
    <section class="panel">
      <div class="bar"><h2>Path</h2><span id="showing"></span></div>
      <div id="trace" class="scroll" tabindex="0" role="group" aria-label="The path as a sequence diagram"></div>
    </section>
  </div>
  <div class="column findings">
    <section class="panel">
      <div class="bar"><h2>Search</h2><span id="verdict" role="status"></span></div>
      <div id="progress" class="scroll"></div>
    </section>
    <section class="panel">
      <div class="bar"><h2>Invariants</h2></div>
      <div id="checks" class="scroll"></div>
    </section>
    <section class="panel">
      <div class="bar"><h2>Coverage</h2></div>
      <div id="coverage" class="scroll" tabindex="0" role="group" aria-label="Coverage"></div>
    </section>
  </div>
</main>
<script type="module" src="/browser/main.js"></script>`;

export const pageText = (): string =>
  htmlDocument('everypath', ['explorer', 'graph'], BODY, "script-src 'self'; connect-src 'self'");
