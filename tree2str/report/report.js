// A report holds all its rows.
for (const [name, table] of Object.entries(DATA.tables)) {
  showTable(document.querySelector(`#${name} .rows`), name, table);
}
