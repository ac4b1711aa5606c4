// The page follows the system's light or dark setting until the user picks one.
const { dataset } = document.documentElement;
const saved = localStorage.getItem('theme');
if (saved) dataset.theme = saved;

export function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}
