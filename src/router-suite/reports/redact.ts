import type { Variables } from '../../lab/target/env.js';

const SECRET_NAME = /PASS|PWD|SECRET|TOKEN|KEY|USER|CREDENTIAL|AUTH|PRIVATE/;
/** Shorter values, and numbers, turn up in any text by chance. */
const TELLING_LENGTH = 4;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

function spellingsOf(value: string): string[] {
  const userInfo = /\/\/([^/@:]*)(?::([^/]*))?@/.exec(value)?.slice(1) ?? [];
  return [value, ...userInfo]
    .filter(Boolean)
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)]);
}

/** Puts a variable's name wherever its value from `.env` would show. */
export class Redactor {
  private readonly names = new Map<string, string>();
  private readonly pattern?: RegExp;

  constructor(env: Variables) {
    for (const [name, value] of Object.entries(env)) {
      const isTelling = value.length >= TELLING_LENGTH && !/^\d{1,5}$/.test(value);
      if (isTelling || isSecretName(name)) for (const text of spellingsOf(value)) this.names.set(text, name);
    }
    const alternatives = [...this.names.keys()]
      .sort((a, b) => b.length - a.length)
      .map((text) => {
        const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
        return text.length < TELLING_LENGTH ? `(?<!\\w)${literal}(?!\\w)` : literal;
      });
    if (alternatives.length > 0) this.pattern = new RegExp(alternatives.join('|'), 'g');
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, (found) => `\${${this.names.get(found)}}`) : text;
  }

  /** A copy of JSON data, with every string redacted. */
  data<Data>(data: Data): Data {
    return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'string' ? this.text(value) : value)));
  }
}
