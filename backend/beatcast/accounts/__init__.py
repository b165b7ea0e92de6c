"""Users, passwords, logins, second factors and tokens."""
