// A client built from the protos alone.
// Run `leadline serve`, then in this folder `npm install && node plan-set.mjs [HOST:PORT]`.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definition = protoLoader.loadSync("leadline/v1/trajectory.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  keepCase: true,
  enums: String,
  defaults: true,
});
const { TrajectoryService } = grpc.loadPackageDefinition(definition).leadline.v1;
const client = new TrajectoryService(process.argv[2] ?? "localhost:50052", grpc.credentials.createInsecure());

const metadata = new grpc.Metadata();
if (process.env.LEADLINE_TOKEN) metadata.set("authorization", `Bearer ${process.env.LEADLINE_TOKEN}`);

const school = { lat: -2.5, lon: 165, speed_kn: 1.5, course_deg: 80 };
client.PlanSet({ school }, metadata, { deadline: Date.now() + 60_000 }, (error, plan) => {
  client.close();
  if (error) {
    console.error(`${grpc.status[error.code]}: ${error.details}`);
    process.exitCode = 1;
    return;
  }
  console.log(`${plan.verdict}: ${plan.reason}`);
  console.log(`${plan.track.length} points, ${plan.towline_m.toFixed(0)} m of towline`);
});
