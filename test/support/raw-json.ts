// The tests may run on Node 20. The editor's tests run on the real `JSON.rawJSON`.
import { polyfillRawJson } from '../../src/base/text/raw-json.ts';

polyfillRawJson();
