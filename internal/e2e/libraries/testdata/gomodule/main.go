// Command greeter asks for a name, and panics on an empty one.
package main

import "fmt"

func main() {
	var name string
	fmt.Print("Name: ")
	if _, err := fmt.Scanln(&name); err != nil {
		panic(err)
	}
	fmt.Printf("Hello, \x1b[32m%s\x1b[0m\n", name)
}
