import type { Profile, ProfileData } from '../../execute/diagnosis/profile.js';
import type { Section, Stage } from '../pipeline.js';

/** Adds the profiles of other threads, runs and machines to this one's. */
export class ProfileObserver implements Stage {
  /** A cluster's thread keeps its interpreter from job to job, and each job reports only its own runs. */
  constructor(readonly profile: Profile) {
    profile.clear();
  }

  export(): Section<ProfileData>[] {
    return [{ head: this.profile.export() }];
  }

  merge({ head }: Section<ProfileData>): void {
    this.profile.absorb(head);
  }
}
