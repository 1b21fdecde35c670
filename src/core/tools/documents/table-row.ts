export function tableRow(cells: string[]): string {
  return `| ${cells
    .map((cell) =>
      cell
        .trim()
        .replaceAll('|', '\\|')
        .replace(/\s*\n\s*/g, ' <br> '),
    )
    .join(' | ')} |`;
}
