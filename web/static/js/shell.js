// Words of a shell command.

/** For curl. The key itself is never in the code. */
export const KEY_HEADER = '-H "Authorization: Bearer $REFPREP_API_KEY"';

/**
 * Quotes one word for a POSIX shell. No argument can hold NUL, which the tokenizer drops anyway.
 * @param {string} word
 */
export function shellQuote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("\0", "").replaceAll("'", "'\\''")}'`;
}
