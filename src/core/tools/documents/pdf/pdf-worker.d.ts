// PDF.js has no types for its worker, which is imported only for its effect.
declare module 'pdfjs-dist/legacy/build/pdf.worker.mjs';
