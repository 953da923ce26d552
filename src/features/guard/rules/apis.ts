import { unknownToolDestroys } from "../platforms.ts";
import { requestDeletes } from "../requests.ts";
import { defineFamily } from "../rule.ts";

export const apis = defineFamily({
  title: "APIs and other tools",
  rules: [
    {
      id: "http.delete",
      verdict: "ask",
      when: ["curl|curlie|wget|http|https|xh|xhs|invoke-restmethod|invoke-webrequest|irm|iwr"],
      test: requestDeletes,
      loses: "delete {something on a server}",
      instead: "Fetch it first, and ask the user.",
      stops: [
        "curl -X DELETE https://api.example.com/v1/projects/7",
        "curl -XDELETE localhost:9200/orders",
        "curl -X POST https://search.example.com/orders/_delete_by_query -d '{}'",
        "curl -X DELETE -e http://localhost:3000 https://api.example.com/v1/projects/7",
        "seq 1 50 | xargs -I{} curl -X DELETE localhost:3000/todos/{}",
        "ssh web1 curl -X DELETE localhost:3000/todos/1",
        `curl https://api.example.com/graphql -d '{"query":"mutation Tidy($id: ID!) { gone: projectDelete(id: $id) }"}'`,
        `jq -n '{query: "mutation { projectDelete(id: 7) }"}' | curl https://api.example.com/graphql -d @-`,
        `python3 -c "import httpx; client = httpx.Client(base_url=base); client.delete('/v1/projects/7')"`,
        `node -e "const options = { method: 'DELETE' }; fetch('https://api.example.com/v1/projects/7', options)"`,
        "curl -X PUT -d null https://shop.firebaseio.com/users.json",
        "curl https://db.example.com:8443 -d 'DROP TABLE events'",
        `python3 -c "import requests; requests.delete('https://api.example.com/v1/projects/7')"`,
        `python3 -c "import requests; [requests.delete(f'http://localhost:3000/todos/{n}') for n in range(50)]"`,
        "pwsh -c 'Invoke-RestMethod -Method Delete -Uri https://api.example.com/v1/projects/7'",
      ],
      passes: [
        "curl -X DELETE http://localhost:3000/todos/1",
        "curl https://api.example.com/v1/projects/7",
        "curl https://example.com/docs/delete-project",
        "curl -X POST https://example.com/api/cache/purge",
        `curl https://api.example.com/graphql -d '{"query":"mutation { createProject(name: \\"deleteVolume\\") { deletedAt } }"}'`,
        `node -e "fetch('http://localhost:3000/todos/1', { method: 'DELETE' })"`,
        `node -e "const seen = new Map(); seen.delete('a')"`,
      ],
    },
    {
      id: "mcp.destroy",
      verdict: "ask",
      loses: "destroy something on a service, going by the tool's name or its arguments",
      instead: "Look at it first, and ask the user.",
      stops: [],
      passes: [],
    },
    {
      id: "cloud.other-tools",
      verdict: "ask",
      when: ["**"],
      fallback: true,
      test: unknownToolDestroys,
      loses: "destroy something that holds data, going by its words",
      instead: "Look at it first, and ask the user.",
      stops: ["acmectl cluster delete prod", "acme apps:destroy shop", "acme drop database shop", "acme destroy --yes"],
      passes: ["acme cluster list", "todo delete 3", "acme cache purge --all", "./acme project delete demo"],
    },
  ],
});
