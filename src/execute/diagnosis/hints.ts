import { contentOf } from '../../values/content.js';
import { fieldName } from '../../values/field-names.js';
import { TermStore, UnsupportedValue } from '../../values/terms/store.js';
import { type Draft, NO_KEY } from '../drafts/draft.js';
import { here } from './tracer.js';

/** Comparing by content is dear, and a model that means it does so from its first steps. */
const MOST_COMPARISONS = 20_000;

/** What the runs of a search did that is legal, but may not be what the model means. */
export class Hints {
  /** The first object that was looked up in a native collection, and equalled a member without being it. */
  equalMember: { field: string; kind: string; site: Error } | undefined = undefined;
  hasShared = false;
  #comparisons = 0;

  lookedUp(collection: Draft, key: object): void {
    if (this.equalMember || this.#comparisons > MOST_COMPARISONS) return;
    const { context, facade, kind } = collection;
    if ((kind === 'map' ? Map : Set).prototype.has.call(facade, key)) return;
    const members = collection.parts().keys.filter((member) => typeof member === 'object' && member !== null);
    if (members.length === 0) return;
    this.#comparisons += members.length;
    const store = new TermStore();
    context.isPeeking = true;
    try {
      const content = contentOf(store, key);
      if (!members.some((member) => contentOf(store, member) === content)) return;
      this.equalMember = { field: fieldName(collection.pathTo(NO_KEY)), kind, site: here() };
    } catch (error) {
      if (!(error instanceof UnsupportedValue)) throw error;
    } finally {
      context.isPeeking = false;
    }
  }
}
