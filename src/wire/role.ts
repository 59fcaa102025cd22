export type Role = 'owner' | 'staff';
