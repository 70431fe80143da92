/** `success`, `failure` or `cancelled`. It is read only when the job is over, so nothing is refused. */
export const hasJobFailed = (jobStatus = ''): boolean => /^(failure|cancelled)$/i.test(jobStatus.trim());
