/**
 * Quotes one word for a POSIX shell. No argument can hold NUL, which the tokenizer drops anyway.
 * @param {string} word
 */
export function shellQuote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("\0", "").replaceAll("'", "'\\''")}'`;
}
