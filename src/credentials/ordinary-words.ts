// Each letter, with those that commonly follow it in English and in the words of programs. A dictionary would lack
// "kubelet" and "keepalive". Of random letters, two pairs in five are common.
const followers = `
  abcdfgiklmnprstuvwy baeilorsu cacehiklorstuy dadeilorsuv eabcdefghilmnopqrstuvwxy faefilorstuy gaeghilnorsu haeimortuy
  iabcdefgklmnoprstvxz jaeosu kaeisu lacdeiklopstuvy mabeilmopsu nacdefghiklmnopstuvy oabcdefgiklmnoprstuvwx paehiloprstu qu
  rabcdefgiklmnoprstuvwy sacefhiklmnopstuwy tacefhilorstuwy uabcdefgilmnoprst vaeio waehinors xceipt yeimnops zaei`;

const commonPairs = new Set(
  followers.split(/\s+/).flatMap((row) => Array.from(row.slice(1), (next) => row.charAt(0) + next)),
);

const longestWord = 15;

/**
 * Whether the letters read as a word, or as words in camel case. A compound such as "webhook" has one rare pair, at its
 * joint, so `rarePairs` are allowed in all.
 */
export function isOrdinary(letters: string, rarePairs = 1): boolean {
  if (!/^[A-Za-z]+$/.test(letters)) return false;
  const words = letters.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [];
  // Random letters of both cases fall into many short pieces.
  if (letters.length < 3 * words.length && words.length > 1) return false;
  let rare = 0;
  for (const word of words) {
    if (word.length > longestWord) return false;
    // An abbreviation, as in `insecureSkipTLSVerify`.
    if (words.length > 1 && word.length <= 4 && /^[A-Z]{2,}$/.test(word) && words.some(({ length }) => length > 4))
      continue;
    const lower = word.toLowerCase();
    for (let at = 0; at < lower.length - 1; at++) if (!commonPairs.has(lower.slice(at, at + 2))) rare++;
  }
  return rare <= rarePairs;
}
