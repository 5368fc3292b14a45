// Command clientonly imports nothing of agent-tty but the client.
package main

import (
	"context"
	"fmt"
	"log"

	"agent-tty/client"
)

func main() {
	c, err := client.Start(client.Options{Temporary: true})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	created, err := c.Create(context.Background(), client.CreateParams{Command: []string{"bash"}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := c.Run(context.Background(), created.SessionID, client.RunParams{Command: "echo $((6*7))"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Output)
}
