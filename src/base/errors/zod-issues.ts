import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';

// Without this, zod/mini says only "Invalid input".
z.config(english());

/** Describes the validation errors in something that the user wrote, each with its key. */
export function describeIssues({ issues }: z.core.$ZodError): string {
  return issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
}
