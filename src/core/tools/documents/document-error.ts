import { WordedError } from '../../../base/errors/errors.ts';

/** Its message says what is wrong with the document, where any other error only shows damage. */
export class DocumentError extends WordedError {}
