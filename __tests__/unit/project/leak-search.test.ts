import { expect, test } from '@jest/globals';
import { searchFor } from '../../support/leaks/search.ts';

const value = 'aB3+kd9/Qp2&xY7<mN4"z';
const search = searchFor(new Map([['value', value]]));
const numbered = (spell: (code: number) => string) => value.replaceAll(/\W/g, (each) => spell(each.charCodeAt(0)));

test.each([
  ['as it is', `x${value}x`],
  ['cut', `${value.slice(0, 12)}…`],
  ...['', 'a', 'ab'].map((before) => [`in base64 after "${before}"`, btoa(`${before}${value}c`)]),
  ['in hex', Buffer.from(value).toString('hex').toUpperCase()],
  ['in a URL', encodeURIComponent(value)],
  ['in a URL within an annotation', encodeURIComponent(encodeURIComponent(value))],
  ['with named entities', value.replace('&', '&amp;').replace('<', '&lt;')],
  ['with numbered entities', numbered((code) => `&#${code};`)],
  ["in Go's JSON within JSON", JSON.stringify(numbered((code) => `\\u00${code.toString(16)}`))],
])("the leak test's search finds a value %s", (_, text) => {
  expect([...search(`first line\n${text}`).keys()]).toEqual(['value']);
});

test("the leak test's search passes over a short part of a value", () => {
  expect(search(`${value.slice(0, 11)} [hidden 1]`).size).toBe(0);
});
