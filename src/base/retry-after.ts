/** The milliseconds that a Retry-After header asks for, in seconds or as a date: RFC 9110, section 10.2.3. */
export function retryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  if (/^\d+$/.test(header)) return Number(header) * 1000;
  // Date.parse also makes a date of "-1" or "1.5".
  const at = header.endsWith(' GMT') ? Date.parse(header) : NaN;
  return Number.isNaN(at) ? undefined : Math.max(at - Date.now(), 0);
}
