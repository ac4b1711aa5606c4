import fc from 'fast-check';
import { expect, test } from 'vitest';
import { everyRow, pairwiseRows } from '../../dist/src/router-suite/files/combinations.js';

function expectEveryPair(sizes, rows) {
  for (const [left, leftSize] of sizes.entries()) {
    for (const [right, rightSize] of sizes.slice(0, left).entries()) {
      expect(new Set(rows.map((row) => `${row[left]} ${row[right]}`)).size).toBe(leftSize * rightSize);
    }
  }
  expect(rows.every((row) => row.every((value, dimension) => value >= 0 && value < sizes[dimension]))).toBe(true);
}

test('pairwise rows hold every pair of values', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 2, maxLength: 9 });
  fc.assert(
    fc.property(sizes, (each) => expectEveryPair(each, pairwiseRows(each))),
    { seed: 1, numRuns: 25 },
  );
});

test('a product too large to list still takes few rows', () => {
  const sizes = Array(16).fill(6);
  const rows = pairwiseRows(sizes);
  expectEveryPair(sizes, rows);
  expect(rows.length).toBeLessThan(120);
});

test('the rows, which numbered ids stand for, stay as they are', () => {
  expect(pairwiseRows([2, 2, 2]).map((row) => row.join(''))).toEqual(['000', '011', '101', '110']);
  expect(pairwiseRows([3, 2, 2, 2, 2, 2, 2])).toHaveLength(8);
  expect(everyRow([2, 3]).map((row) => row.join(''))).toEqual(['00', '01', '02', '10', '11', '12']);
});
