printf 'Name: '
read -r name
printf 'Hello, \033[32m%s\033[0m\n' "$name"
