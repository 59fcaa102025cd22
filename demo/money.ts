const currency = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

export const money = (dollars: number): string => currency.format(dollars);

export const toCents = (dollars: number): number => Math.round(dollars * 100);
