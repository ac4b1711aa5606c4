export let left = 10_000;

export function spend(): void {
  left--;
}
